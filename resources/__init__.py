"""Fonts, icons, the style sheet and the lessons. Read them through `importlib.resources`."""
