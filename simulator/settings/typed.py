"""Settings as text that a person types, and back."""

import math
import re
from itertools import accumulate
from typing import Any

from simulator.base.errors import StudioError
from simulator.base.schema import Setting, words_of
from simulator.layers.layer import LayerKind
from simulator.settings.display_names import name_of
from simulator.settings.experiment import Experiment
from simulator.settings.hidden_layers import layer_settings

# What separates whole numbers in a list: a dash between two, as in 8-8 or 8 - 8 (elsewhere it is a minus
# sign), or spaces, semicolons and commas, except for the comma in a number such as 1,024.
_BETWEEN_COUNTS = r"(?<=\d)(?:-|\s+-\s+)(?=\d)|(?!,0\d\d\b)[\s,;]+"


def as_text(value: Any) -> str:
    """A setting's value as it is shown in a text field."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        if value and isinstance(value[0], tuple | list):
            return "given"
        return ", ".join(map(as_text, value)) or "none"
    if isinstance(value, LayerKind):
        return _layer_text(value)
    if isinstance(value, str):  # the name of a source or of a column must be typed back as it is
        return name_of(value) if value in words_of(Experiment) else value
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _layer_text(layer: LayerKind) -> str:
    """A layer with the settings that it does not leave open, such as "dense (units 4, dropout 0.2)"."""
    values = {each.key: getattr(layer, each.key) for each in layer_settings(type(layer))}
    own = [f"{name_of(key)} {as_text(each)}" for key, each in values.items() if each is not None]
    return f"{name_of(layer.kind)} ({', '.join(own)})" if own else name_of(layer.kind)


def from_text(setting: Setting, text: str) -> Any:
    """The value that a typed text stands for; None, meaning the default, where nothing is typed.

    What makes no sense is left for validation to refuse.
    """
    if not text.strip():
        return None
    if setting.key == "data.target":  # a column's name may hold commas; several are chosen in the preview
        return text.strip()
    if setting.key == "data.shape":
        text = re.sub("[x×X*]", " ", text)
    if "activation" in setting.key.split("."):
        return _activations(text, setting)
    for form in setting.forms:
        is_flat_list = form.get("type") == "array" and form["items"].get("type") != "array"
        if is_flat_list and _word(text, setting.choices) is None:
            return _list(text, form["items"])
    return _scalar(text, setting.forms, setting.choices)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """The pieces between the matches of a pattern, leaving whole whatever is in brackets."""
    pieces = []
    start = 0
    depths = _open_brackets(text)
    for match in re.finditer(separator, text):
        if depths[match.start()] <= 0:
            pieces.append(text[start : match.start()])
            start = match.end()
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def unbracketed(text: str) -> str:
    """The text without a pair of brackets that holds all of it. Those of (x + 1) * (x − 1) stay."""
    encloses = all(depth > 0 for depth in _open_brackets(text)[1:-1])
    return text[1:-1] if text[:1] + text[-1:] in ("()", "[]") and encloses else text


def _open_brackets(text: str) -> list[int]:
    """How many brackets are open before each character, and at the end."""
    return list(accumulate(((each in "([") - (each in ")]") for each in text), initial=0))


def _activations(text: str, setting: Setting) -> str | list[str]:
    """One name or formula, or, where the setting takes a list, one for each layer."""
    takes_list = any(form.get("type") == "array" for form in setting.forms)
    pieces = split_outside_brackets(unbracketed(text.strip()), "[,;]") if takes_list else []
    found = [_word(piece, setting.choices) or piece for piece in pieces or [text.strip()]]
    return found[0] if len(found) == 1 else found


def _list(text: str, item_form: dict[str, Any]) -> list[Any]:
    """The items of a typed list. `item_form` is the JSON schema of one."""
    if _folded(text) in ("none", "0"):
        return []
    separator = _BETWEEN_COUNTS if item_form.get("type") == "integer" else "[,;]"
    items = map(str.strip, re.split(separator, text.strip(" ,;()[]")))
    return [_scalar(item, [item_form], item_form.get("enum", [])) for item in items if item]


def _folded(text: str) -> str:
    """The text without case, spaces, underscores or dashes, for comparing."""
    return re.sub(r"[\s_-]+", "", text).casefold()


def _word(text: str, words: list[str]) -> str | None:
    """The one of `words` that the text spells, if any."""
    return next((word for word in words if _folded(word) == _folded(text)), None)


def _scalar(text: str, forms: list[dict[str, Any]], words: list[str]) -> Any:
    """One value of a kind that the JSON schemas in `forms` allow, or else the text itself."""
    kinds = {form.get("type") for form in forms}
    if word := _word(text, words):
        return word
    if "boolean" in kinds:
        return {"on": True, "true": True, "off": False, "false": False}.get(_folded(text), text)
    if "integer" in kinds and re.fullmatch(r"\d{1,3}(,\d{3})+|\d{1,20}", text.strip()):
        return int(text.replace(",", ""))
    if "number" in kinds or ("integer" in kinds and "/" not in text):
        try:
            value = typed_number(text)
        except StudioError:
            return text
        return int(value) if "integer" in kinds and value.is_integer() else value
    return text.strip()


def typed_number(text: str) -> float:
    """A number as people type it: with either minus sign or decimal mark, as a percentage or a fraction."""
    above, slash, below = text.partition("/")
    if not slash:
        return _decimal(text)
    if "/" in below or not (above.strip() and below.strip()) or re.search(r"\d\s+\d", text):
        raise StudioError(f'"{text}" is not a number. Type a fraction as one number over another, like 3/2.')
    numerator, denominator = _decimal(above), _decimal(below)
    if denominator == 0 or not math.isfinite(numerator / denominator):
        raise StudioError(f'"{text}" is not a number.')
    return numerator / denominator


def _decimal(text: str) -> float:
    """A decimal or a percentage. One like 1,234 is refused, since its comma has two readings."""
    cleaned = "".join(text.split()).replace("−", "-").replace(",", ".")
    whole, comma, rest = text.strip().lstrip("+-−").partition(",")
    if comma and len(rest) == 3 and rest.isdigit() and whole.strip("0"):
        raise StudioError(f'"{text}" could be {whole}{rest} or {whole}.{rest}. Type one of those.')
    try:
        value = float(cleaned.removesuffix("%")) / (100 if cleaned.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise StudioError(f'"{text}" is not a number.')
    return value
