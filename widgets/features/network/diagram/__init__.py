"""The diagram: a scene is built off the GUI thread, then laid out and painted."""
