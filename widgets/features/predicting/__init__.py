"""Predictions for a new table."""
