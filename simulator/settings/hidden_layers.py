"""The entries of `network.hidden`: a number of dense units, or a table with a layer's kind and settings."""

from typing import Annotated, Any

from pydantic import Field, SerializeAsAny
from pydantic.json_schema import SkipJsonSchema

from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import validated
from simulator.layers.kinds.dense import Dense, Width
from simulator.layers.layer import KINDS, LayerKind

HiddenLayers = Annotated[tuple[Width | SkipJsonSchema[SerializeAsAny[LayerKind]], ...], Field(max_length=16)]


def in_full(entry: int | LayerKind) -> LayerKind:
    """A layer's settings. A number n is short for a dense layer of n units."""
    return entry if isinstance(entry, LayerKind) else Dense(kind=Dense.name, units=entry)


def takes_activation(entry: int | LayerKind) -> bool:
    """Whether `network.activation` reaches a layer: it has such a setting, and leaves it open."""
    return ("activation", None) in in_full(entry)


def with_layers_read(hidden: Any) -> Any:
    """The value of `network.hidden`, with each table made into the settings of its kind."""
    if not isinstance(hidden, list | tuple):
        return hidden
    return [
        _read(entry, place + 1) if isinstance(entry, dict) else entry for place, entry in enumerate(hidden)
    ]


def _read(table: dict[str, Any], number: int) -> int | LayerKind:
    """One layer, counted from 1. A dense layer that sets nothing but its width becomes that number."""
    kind = table.get("kind", Dense.name)
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(
            f"the kind of layer {number} cannot be {kind!r:.60}. "
            f"It must be one of {', '.join(KINDS)}.{suggestion(str(kind), KINDS)}"
        )
    try:
        layer = validated(
            KINDS[kind],
            {**table, "kind": kind},
            lambda location: " of ".join([*map(str, location[:1]), f"layer {number}"]),
        )
    except StudioError as error:
        raise ValueError(str(error)) from None
    return layer.units if isinstance(layer, Dense) and layer == in_full(layer.units) else layer
