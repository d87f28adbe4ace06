"""What every layer needs, and that knows nothing of neural networks: errors, numbers, words."""
