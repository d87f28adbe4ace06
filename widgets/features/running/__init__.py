"""Playing, stepping, undoing, and breakpoints."""
