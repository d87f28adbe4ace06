"""The diagram of a network with feature maps. `scene` gathers its numbers, and `layout` places them."""
