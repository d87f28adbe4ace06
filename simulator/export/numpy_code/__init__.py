"""A run as the plain NumPy of a tutorial, written from its tape: for the Code panel, and as a script."""
