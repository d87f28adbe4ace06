"""Typing in an exercise."""
