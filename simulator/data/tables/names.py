"""Names and labels, which are the same whatever their case or spacing."""

import re
import unicodedata
from collections.abc import Sequence

from simulator.base.errors import StudioError, suggestion
from simulator.base.wording import quoted


def folded(text: str) -> str:
    """The form in which names are compared: without case or spaces."""
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


def tidied(text: str) -> str:
    """The form in which a name is shown: with single spaces, and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def words(name: str) -> list[str]:
    """The lower-case words of a name such as CustomerID or row_no."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def name_key(name: str) -> str:
    """Such as "saleprice" for Sale_Price."""
    return "".join(words(name))


def is_unnamed(name: str) -> bool:
    """Whether `column_names` made it up."""
    return bool(re.fullmatch(r"column \d+", name))


def listed(names: Sequence[str], most: int = 12) -> str:
    """The names in quotes, for a message, with a count in place of those past `most`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def position(name: str, known: Sequence[str], noun: str = "column") -> int:
    """Where a typed name is. An exact match comes first, since "x" and "X" may both exist."""
    if name in known:
        return known.index(name)
    keys = [folded(other) for other in known]
    if folded(name) in keys:
        return keys.index(folded(name))
    raise StudioError(
        f"There is no {noun} named {quoted(name)}.{suggestion(name, known)} The {noun}s are {listed(known)}."
    )


def column_names(header: Sequence[str]) -> list[str]:
    """A different name for every column, including the unnamed and the repeated."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = stem = tidied(cell) or f"column {number}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)
