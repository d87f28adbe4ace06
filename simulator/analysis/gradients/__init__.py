"""Whether the gradients are right, and how well they pass through the layers."""
