"""The pieces that panels build their plots from."""
