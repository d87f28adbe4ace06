"""The network and its weights: as a diagram, a table and images."""
