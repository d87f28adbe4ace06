"""The list of shortcuts, and the About box."""
