"""An experiment joined to its data: what "auto" means, evaluation, and the network in PyTorch."""
