"""From a file's bytes to typed columns: the slow stage. `parsing` runs it."""
