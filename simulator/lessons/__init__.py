"""Lessons: an experiment plus text and tasks, in a file that holds only data."""
