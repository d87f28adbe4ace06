"""The way to the run: the trainer thread, jobs, and the view state that panels are shown."""
