"""Questions about a network that reads pictures: a drawing, its mistakes, and the gradient by each pixel."""
