"""The small convolutional networks that pictures start with."""

from simulator.data.dataset import Dataset
from simulator.model.recipes import Recipe


def picture_recipe(dataset: Dataset) -> Recipe:
    """A network that learns pictures of this size."""
    assert dataset.image_shape
    pool = {"kind": "max_pool", "size": 2}
    first, second = ({"kind": "conv", "filters": count, "padding": "same"} for count in (8, 16))
    if max(dataset.image_shape[1:]) <= 8:
        return Recipe((first, pool, second, pool), epochs=30)
    wide = {"kind": "conv", "filters": 32, "size": 5}
    return Recipe(({"kind": "conv", "filters": 8}, wide, {"kind": "max_pool", "size": "all"}), epochs=20)
