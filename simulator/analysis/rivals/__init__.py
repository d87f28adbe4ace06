"""Variants of one experiment that run side by side."""
