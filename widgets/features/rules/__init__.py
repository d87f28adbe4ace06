"""The classic learning rules, and the panels for conditioning."""
