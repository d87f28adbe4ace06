"""The pieces of the loss surface and compare panels."""
