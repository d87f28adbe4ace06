"""The competitive layer: its units among the rows, and their wins."""
