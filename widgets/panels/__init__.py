"""Every `Panel` with a name in this package gets its place in the window."""
