"""The classic learning rules, and the panel for conditioning."""
