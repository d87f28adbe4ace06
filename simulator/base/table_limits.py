"""The largest table that is read."""

from simulator.base.errors import StudioError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 50_000_000
MAX_BYTES = 1_000_000_000
MAX_CATEGORIES = 1_000  # in one column


def check_size(*, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table that passes any limit. `size` is in bytes."""
    for count, limit, unit in (
        (size, MAX_BYTES, "bytes"),
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise StudioError(f"The table is too large: it has {count:,} {unit}, and the limit is {limit:,}.")
