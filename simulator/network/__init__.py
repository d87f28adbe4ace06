"""The supervised network: its shape, and the compiled kernels that train it."""
