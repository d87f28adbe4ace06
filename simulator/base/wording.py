"""How numbers and plain text are written for people."""

import math
from collections.abc import Iterable, Sequence


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def cell_text(text: str, most: int = 300) -> str:
    """A user's text with single spaces. Past `most` characters it ends at a word, and counts the rest."""
    if len(text) <= most:
        return " ".join(text.split())
    start = text[: most + 1].rpartition(" ")[0] or text[:most]
    return f"{' '.join(start.split())} [and {counted(len(text) - len(start), 'more character')}]"


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined_with_and(words: Sequence[str]) -> str:
    """One or more words as in a sentence, such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def sentences(*texts: str) -> str:
    """Those of the texts that are not empty, with spaces between."""
    return " ".join(filter(None, texts))


def dimensions(shape: Iterable[int]) -> str:
    """An array's shape, such as "3 × 4"."""
    return " × ".join(map(str, shape))


def percentage(share: float) -> str:
    """A share of 1 in whole percent. It is never rounded to all or to nothing, which would claim too much."""
    text = f"{share:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < share < 1 else text


def number(value: float, places: int = 3, signed: bool = False) -> str:
    """A number with `places` decimals, or with an exponent where they would show nothing or too much."""
    sign = "−" if value < 0 else ""
    if signed and value > 0:
        sign = "+"
    size = abs(value)
    if not math.isfinite(size):
        return f"{sign}∞" if size > 0 else "undefined"
    if size == 0 or min(0.005, 10.0 ** (1 - places)) <= size < 1e5:
        decimals = places if size < 100 else max(0, places - 2)
        return f"{sign}{size:.{decimals}f}"
    digits, exponent = f"{size:.{max(1, places - 2)}e}".split("e")
    return f"{sign}{digits}e{int(exponent)}".replace("-", "−")


def short_number(value: float, signed: bool = False, digits: int = 4) -> str:
    """A number with no needless zeros. Those that lie close together, such as ticks, need more `digits`."""
    sign = "+" if signed and value else ""
    figures = digits if abs(value) < 1e5 else 4
    text = f"{value:{sign}.{figures}g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def epoch_number(epochs: float) -> str:
    """A number of epochs to at most two decimals, rounded down so that an unfinished one is not counted."""
    return f"{math.floor(round(epochs * 100, 6)) / 100:,.2f}".rstrip("0").rstrip(".")


def quoted(text: str) -> str:
    """A user's text in quotation marks, cut to a length that suits a message."""
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}…"'
