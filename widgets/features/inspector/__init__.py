"""The arithmetic of backprop: the chain rule, the gradient check and gradient flow."""
