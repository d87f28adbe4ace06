"""What the hidden layers have learned: the examples in their space, and as a table."""
