"""The errors that are meant for the user's eyes."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches


class StudioError(ValueError):
    """Bad input. The message names the cause, and can be shown as it is."""


class UnsuitedToData(StudioError):
    """A setting that cannot work with these rows, such as an LSTM on a table. `key` may be a section."""

    def __init__(self, message: str, key: str) -> None:
        super().__init__(message)
        self.key = key


class Cancelled(Exception):
    """Raised by a `Progress` callback to abandon the work that called it."""


Progress = Callable[[float], None]
"""Long work calls this often, with the share that is done."""


def ignore_progress(share: float) -> None:
    """The `Progress` of work that nobody watches."""


def stage_of(progress: Progress, done: float, stages: int, length: float = 1) -> Progress:
    """The `Progress` of one stage of some work, after so many are `done`. It may be as long as several."""
    return lambda share: progress((done + length * share) / stages)


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or nothing."""
    by_folded = {word.casefold(): word for word in known}
    closest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[closest[0]]}"?' if closest else ""
