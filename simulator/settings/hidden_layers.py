"""The entries of `network.hidden`: a number of dense units, or a table with a layer's kind and settings."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, SerializeAsAny
from pydantic.json_schema import SkipJsonSchema

from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import Setting, validated
from simulator.layers.kinds.dense import Dense
from simulator.layers.layer import KINDS, LayerKind
from simulator.layers.units import Width

HiddenLayers = Annotated[tuple[Width | SkipJsonSchema[SerializeAsAny[LayerKind]], ...], Field(max_length=16)]


def in_full(entry: int | LayerKind) -> LayerKind:
    """A layer's settings. A number n is short for a dense layer of n units."""
    return entry if isinstance(entry, LayerKind) else Dense(kind=Dense.name, units=entry)


def layer_settings(kind: type[LayerKind]) -> list[Setting]:
    """What can be set for a layer of this kind. Those that it must have, such as its width, come first.

    Those that it may leave open come last.
    """
    found = [Setting(name, field) for name, field in kind.model_fields.items() if name != "kind"]
    return sorted(
        found,
        key=lambda each: (
            not each.field.is_required(),
            each.key in LayerKind.model_fields,
            each.field.default is None,
        ),
    )


def own_settings(entry: int | LayerKind) -> dict[str, Any]:
    """What a layer sets for itself, beyond its kind and its width."""
    layer = in_full(entry)
    defaults = {key: field.default for key, field in type(layer).model_fields.items()}
    return {
        key: each for key, each in layer if each != defaults[key] and key not in ("kind", layer.width_key)
    }


def width_of(entry: int | LayerKind) -> int | None:
    """How many units or filters a layer asks for, if it has such a setting."""
    layer = in_full(entry)
    return getattr(layer, layer.width_key) if layer.width_key else None


def width_or_kind(entry: int | LayerKind) -> int | str:
    """What stands for a layer in the list of widths: its width or, if it has no such setting, its kind."""
    return width_of(entry) or in_full(entry).kind


def all_dense(hidden: Sequence[int | LayerKind]) -> bool:
    """Whether a list of widths says what the layers are."""
    return all(isinstance(in_full(entry), Dense) for entry in hidden)


def of_kind(entry: int | LayerKind, table: dict[str, Any]) -> dict[str, Any]:
    """The `table` of a layer to replace another, with those of its settings that mean the same in both."""
    old, kind = in_full(entry), KINDS[table["kind"]]
    shared = (
        key
        for key, field in kind.model_fields.items()
        if key in type(old).model_fields
        and key != "kind"
        and field.description == type(old).model_fields[key].description
    )
    return table | {key: getattr(old, key) for key in shared if getattr(old, key) is not None}


def with_setting(entry: int | LayerKind, key: str, value: Any) -> dict[str, Any]:
    """A layer as a table, with one key set. None leaves it to the network."""
    return {name: each for name, each in {**dict(in_full(entry)), key: value}.items() if each is not None}


def retyped(
    hidden: Sequence[int | LayerKind], activation: str | Sequence[str], widths: list[Any]
) -> dict[str, Any]:
    """The changes that give the hidden layers new widths, while each keeps its settings and activation."""
    origins = _origins([width_or_kind(entry) for entry in hidden], widths)
    layers: list[Any] = []
    for origin, width in zip(origins, widths, strict=True):
        if origin is not None and width == width_or_kind(hidden[origin]):
            layers.append(hidden[origin])
        elif origin is not None and (key := in_full(hidden[origin]).width_key):
            layers.append(
                width if isinstance(hidden[origin], int) else with_setting(hidden[origin], key, width)
            )
        else:
            layers.append(width)
    changes: dict[str, Any] = {"network.hidden": layers}
    if not isinstance(activation, str) and len(widths) != len(hidden):  # a new layer takes the last one's
        listed = [activation[-1 if origin is None else origin] for origin in origins] if activation else []
        changes["network.activation"] = listed or None
    return changes


def _origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """The place that each layer had before, or None for a new one.

    Widths that are the same at either end mark the same layers, so one can be added or removed anywhere.
    """
    shorter = min(len(old), len(new))
    at_start = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    at_end = next(
        (at for at in range(shorter - at_start) if old[-1 - at] != new[-1 - at]), shorter - at_start
    )
    added = [None] * (len(new) - shorter)
    return [*range(shorter - at_end), *added, *range(len(old) - at_end, len(old))]


def inherits(entry: int | LayerKind, key: str) -> bool:
    """Whether a `[network]` setting reaches a layer: it has a setting of that name, and leaves it open."""
    return getattr(in_full(entry), key, False) is None


def takes_activation(entry: int | LayerKind) -> bool:
    return inherits(entry, "activation")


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
