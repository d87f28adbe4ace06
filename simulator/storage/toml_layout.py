"""TOML laid out for a person to read and edit."""

from collections.abc import Mapping
from typing import Any

from simulator.base.errors import StudioError

_LINE_WIDTH = 100  # characters; a longer matrix gets a row on each line


def toml_text(keys: Mapping[str, Any]) -> str:
    """Nested dictionaries as TOML. A passage of text keeps its line breaks."""
    import tomlkit  # slow to import, and only saving needs it

    def laid_out(value: Any) -> Any:
        if value is None:
            raise StudioError("TOML has no way to write None. Give the value itself.")
        if isinstance(value, Mapping):
            return {key: laid_out(inner) for key, inner in value.items()}
        if isinstance(value, str):
            # Between triple quotes, a TOML parser drops a first line break and any carriage return.
            survives_triple_quotes = not value.startswith("\n") and "\r" not in value
            return tomlkit.string(value, multiline="\n" in value and survives_triple_quotes)
        if not isinstance(value, list | tuple):
            return value
        items = [laid_out(inner) for inner in value]
        if items and all(isinstance(inner, list) for inner in items):
            matrix = tomlkit.item(items)
            return matrix.multiline(len(matrix.as_string()) > _LINE_WIDTH)
        return items

    return tomlkit.dumps(laid_out(keys))
