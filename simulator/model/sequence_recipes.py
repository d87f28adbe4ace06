"""The networks that sequences start with."""

from simulator.data.dataset import Dataset
from simulator.model.recipes import Recipe


def sequence_recipe(dataset: Dataset) -> Recipe:
    """A network that learns these sequences."""
    assert dataset.sequence
    if not dataset.each_step:
        return Recipe(({"kind": "lstm", "units": 16},), epochs=30)
    if dataset.sequence.causal:
        return Recipe(({"kind": "embedding", "size": 16}, {"kind": "lstm", "units": 32}), epochs=15)
    embedding = {"kind": "embedding", "size": 16, "positions": True}
    return Recipe((embedding, {"kind": "transformer", "units": 32}), epochs=30)
