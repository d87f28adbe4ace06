"""The choice of a text file's encoding."""

from collections.abc import Callable

from widgets.controls import Choice

ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac-roman": "Old Macintosh",
}


def encoding_choice(chosen: str | None, on_choice: Callable[[str | None], object]) -> Choice:
    """A menu of the usual encodings, and of the `chosen` one."""
    encodings = {name: f"{script} ({name})" for name, script in ENCODINGS.items()}
    if chosen:
        encodings.setdefault(chosen, chosen)
    return Choice(
        "The alphabet that the file is written in. Change it if the letters look wrong",
        [("automatic", None), *((text, name) for name, text in encodings.items())],
        on_choice,
    )
