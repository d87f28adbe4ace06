"""The compiled code: the passes, the optimizers, the competitive rules and the training loop."""
