"""The experiment: every setting, with its validation, its default and its description."""
