"""Networks as plain Python: each kind of layer writes its operations onto a tape, and names its tensors."""
