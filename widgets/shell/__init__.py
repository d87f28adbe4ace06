"""The finished program: the list of features, the main window, and the process around it."""
