"""An array or a data frame as the value of a setting. It imports PyArrow only when one is used."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np
from pydantic_core import core_schema

from simulator.base.arrays import channels_first
from simulator.base.errors import StudioError

if TYPE_CHECKING:
    from simulator.base.arrow_tables import TypedTable

_MOST_LISTED_ROWS = 16  # an array of up to this many rows becomes a plain list, as in a TOML file

# Every change dumps and validates the settings again. That passes only the digest, and finds the rows here.
_IN_USE: "WeakValueDictionary[str, Frame]" = WeakValueDictionary()


@dataclass(frozen=True)
class Frame:
    """An unchanging copy of an array or a data frame, which settings name by its digest as they name a file.

    In a run that another process saved, there is only the digest.
    """

    digest: str
    content: bytes | None = field(default=None, compare=False, repr=False)  # an Arrow stream

    @staticmethod
    def of(value: object, key: str) -> "Frame":
        """Copy an array or a data frame. `key` is what the user calls it, for messages."""
        from simulator.base.arrow_tables import packed  # pyarrow is slow to import

        content = packed(value, key)
        digest = hashlib.sha256(content).hexdigest()[:32]
        return _IN_USE.setdefault(digest, Frame(digest, content))

    def table(self, key: str) -> "TypedTable":
        """The columns, or an error that names `key` if only the digest is left."""
        from simulator.base.arrow_tables import unpacked  # pyarrow is slow to import

        if self.content is None:
            raise StudioError(
                f"{key} was an array or a data frame in another Python session, and cannot be read again. "
                "Give data.x and data.y anew."
            )
        return unpacked(self.content)

    def as_list(self, key: str) -> list[Any]:
        """The values of a single column, or else the rows."""
        columns = [cells.to_pylist() for _, cells in self.table(key).columns]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        """Tell pydantic to dump a frame as its digest, and to find it again by that."""

        def found(value: object) -> Frame:
            match value:
                case Frame():
                    return value
                case {"digest": str(digest)}:
                    return _IN_USE.get(digest, Frame(digest))
            raise ValueError("it must be a list, an array or a data frame")

        dumped = core_schema.plain_serializer_function_ser_schema(lambda frame: {"digest": frame.digest})
        return core_schema.no_info_before_validator_function(
            found, core_schema.is_instance_schema(cls, serialization=dumped)
        )


def with_frames(keys: Any) -> Any:
    """An experiment's keys, nested or dotted, with a `Frame` for an array in `data.x` or `data.y`."""
    if not isinstance(keys, Mapping):
        return keys
    keys = _with_flat_pictures(keys, "data.")
    copied = dict(keys)
    if isinstance(data := keys.get("data"), Mapping):
        data = _with_flat_pictures(data, "")
        copied["data"] = {
            **data,
            **{key: _as_setting(data[key], f"data.{key}") for key in ("x", "y") if key in data},
        }
    return copied | {key: _as_setting(keys[key], key) for key in ("data.x", "data.y") if key in keys}


def _with_flat_pictures(keys: Mapping[str, Any], prefix: str) -> Mapping[str, Any]:
    """The keys with any pictures in `x` as flat rows, and their shape as `shape`. `prefix` begins a key."""
    x: Any = keys.get(f"{prefix}x")
    first = x[0] if isinstance(x, list | tuple) and x else None
    is_nested = isinstance(first, list | tuple) and first and isinstance(first[0], list | tuple)
    if not (is_nested or getattr(x, "ndim", 0) in (3, 4) or getattr(first, "ndim", 0) in (2, 3)):
        return keys
    try:
        array = np.asarray(x)
    except (ValueError, TypeError, RuntimeError) as error:
        raise StudioError("The pictures in data.x must be arrays of numbers, all of one size.") from error
    if array.ndim > 4 or not array.size or array.dtype.kind not in "biuf":
        raise StudioError(
            "Pictures in data.x must be numbers: (rows, height, width), with or without channels."
        )
    told = keys.get(f"{prefix}shape")
    pictures = array if told and list(told) == list(array.shape[1:]) else channels_first(array)
    rows = pictures.reshape(len(array), -1).astype(
        np.uint8 if array.dtype == bool else array.dtype, copy=False
    )
    shape = told or list(pictures.shape[1:])
    return {**keys, f"{prefix}x": rows.tolist() if is_nested else rows, f"{prefix}shape": shape}


def matched_rows(data: Mapping[str, Any]) -> dict[str, Any]:
    """The `[data]` keys with `x` and `y` of one kind: both lists of numbers, or both a `Frame`."""
    keys = dict(with_frames({"data": data})["data"])
    x, y = keys.get("x"), keys.get("y")
    if isinstance(x, list | tuple) and x:
        targets = y.as_list("data.y") if isinstance(y, Frame) else y
        if not isinstance(targets, list | tuple):
            return keys
        cells = (cell for row in targets for cell in (row if isinstance(row, list | tuple) else [row]))
        all_numbers = not any(isinstance(cell, str | None) for cell in cells)
        if all_numbers:
            return keys | {"y": targets}
        x = keys["x"] = Frame.of(x, "data.x")  # only a frame can go with text or missing targets
    x_is_frame = isinstance(x, Frame | dict)  # a dict is a frame that was dumped as its digest
    if x_is_frame and isinstance(y, list | tuple) and y:
        keys["y"] = Frame.of(y, "data.y")
    return keys


def _as_setting(value: object, key: str) -> object:
    """A `Frame` for an array, a series or a data frame. A few rows of numbers in `data.x` become a list."""
    if key == "data.x" and type(value) is np.ndarray and value.ndim in (1, 2):
        is_handful = 0 < len(value) <= _MOST_LISTED_ROWS and value.dtype.kind in "iuf"
        if is_handful and np.isfinite(value).all():
            return value.tolist()
    tabular = any(hasattr(value, name) for name in ("__array__", "__arrow_c_stream__", "toarray"))
    return Frame.of(value, key) if tabular else value
