"""How a saved file names the table that its rows come from."""

import os
from contextlib import suppress
from pathlib import Path

from simulator.settings.sources import BUILT_IN


def relative_path(table: Path, folder: Path) -> str:
    """The path from a folder to a table, spelt so that it is never the name of built-in data."""
    table = table.expanduser().resolve()
    with suppress(ValueError):  # on another drive
        table = Path(os.path.relpath(table, folder.resolve()))
    return f"./{table}" if str(table) in BUILT_IN else table.as_posix()


def shareable_path(table: Path, folder: Path) -> str:
    """`relative_path`, or the name alone where that would spell out the full path or the home folder."""
    table = table.resolve()
    folder = folder.resolve()
    home = Path.home().resolve()
    shared = next((parent for parent in table.parents if folder.is_relative_to(parent)), None)
    through_root = shared is None or shared == shared.parent
    into_home = table.is_relative_to(home) and not folder.is_relative_to(home)
    return relative_path(folder / table.name if through_root or into_home else table, folder)
