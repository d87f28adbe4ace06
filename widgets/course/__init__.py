"""The course in the window: the open lesson, the gallery and the editor."""
