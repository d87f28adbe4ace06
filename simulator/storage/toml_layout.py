"""TOML laid out for a person to read and edit."""

from collections.abc import Mapping
from typing import Any

from simulator.base.errors import StudioError

LINE = 100  # characters; a longer matrix gets a row on each line


def toml_text(keys: Mapping[str, Any]) -> str:
    """Nested dictionaries as TOML. A passage of text keeps its line breaks."""
    import tomlkit  # slow to import, and only saving needs it

    def laid_out(value: Any) -> Any:
        if value is None:
            raise StudioError("TOML has no way to write None. Give the value itself.")
        if isinstance(value, Mapping):
            return {key: laid_out(inner) for key, inner in value.items()}
        if isinstance(value, str):
            # Between triple quotes, a reader drops a first line break and any carriage return.
            return tomlkit.string(value, multiline=value.find("\n") > 0 and "\r" not in value)
        if not isinstance(value, list | tuple):
            return value
        items = [laid_out(inner) for inner in value]
        if items and all(isinstance(inner, list) for inner in items):
            matrix = tomlkit.item(items)
            return matrix.multiline(len(matrix.as_string()) > LINE)
        return items

    return tomlkit.dumps(laid_out(keys))
