"""Rows that are sequences."""
