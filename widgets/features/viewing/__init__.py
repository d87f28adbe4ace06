"""Themes, presentation mode, and which panels show."""
