"""A network's layers in few words, for lists of networks to try: "embedding 16 positions=on, lstm 32"."""

from collections.abc import Mapping, Sequence
from typing import Any

from simulator.base.errors import StudioError, suggestion
from simulator.layers.kinds.dense import Dense
from simulator.layers.layer import KINDS, LayerKind
from simulator.settings.hidden_layers import layer_settings
from simulator.settings.typed import as_text, from_text, split_outside_brackets


def holds_layers(values: Sequence[Any]) -> bool:
    """Whether a list has a layer that is more than a number of units."""
    return any(
        isinstance(each, LayerKind) or (isinstance(each, Mapping) and "kind" in each) for each in values
    )


def layers_text(hidden: Sequence[Any]) -> str:
    """Each layer as its kind, its width, and the settings that differ from their defaults."""
    return ", ".join(str(each) if isinstance(each, int) else _layer_words(dict(each)) for each in hidden)


def _layer_words(table: dict[str, Any]) -> str:
    name = str(table.pop("kind", Dense.name))
    kind = KINDS.get(name, Dense)  # validation refuses an unknown one, and names it in these words
    width = table.pop(kind.width_key or "", None)
    usual = {key: field.default for key, field in kind.model_fields.items()}
    own = [
        f"{key}={as_text(each).replace(' ', '')}"
        for key, each in table.items()
        if each is not None and each != usual.get(key)
    ]
    return " ".join([name, *([] if width is None else [str(width)]), *own])


def names_a_kind(text: str) -> bool:
    """Whether typed layers are more than numbers of units."""
    return any(name in text.casefold() for name in KINDS)


def typed_layers(text: str) -> list[Any]:
    """The reverse of `layers_text`. What makes no sense in a setting is left for validation to refuse."""
    return [
        int(each) if each.isdecimal() else _typed_layer(each) for each in split_outside_brackets(text, ",")
    ]


def _typed_layer(text: str) -> dict[str, Any]:
    name, *words = split_outside_brackets(text, r"\s+")
    kind = KINDS.get(name.casefold())
    if kind is None:
        raise StudioError(
            f'"{name}" is no kind of layer. They are {", ".join(KINDS)}.{suggestion(name, KINDS)}'
        )
    settings = {each.key: each for each in layer_settings(kind)}
    table: dict[str, Any] = {"kind": kind.name}
    for word in words:
        key, _, value = word.partition("=") if "=" in word else (kind.width_key, "", word)
        if key not in settings or key in table:
            raise StudioError(
                f'"{word}" does not fit in "{text}". After a layer\'s kind and width, write settings such as '
                f"{list(settings)[-1]}=…, each once. It has {', '.join(settings)}."
            )
        table[key] = from_text(settings[key], value)
    return table
