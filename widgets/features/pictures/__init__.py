"""Panels for data whose rows are pictures."""
