"""The network as NumPy code."""
