"""Where rows come from, and how they become a network's inputs."""
