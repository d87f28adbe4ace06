"""The course: the open lesson, the gallery and the lesson editor."""
