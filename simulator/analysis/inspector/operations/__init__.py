"""How each kind of operation words its arithmetic. The modules mirror those of `engine/operations/`."""
