"""How settings are declared, described and validated."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from simulator.base.errors import StudioError, suggestion

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Size = Annotated[Number, Field(ge=0)]  # any number that is not negative
Share = Annotated[Number, Field(ge=0, lt=1)]
Index = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1)]
Auto = Literal["auto"]
Seed = Annotated[Index, Field(lt=2**63)]
Matrix = tuple[tuple[Number, ...], ...]
Location = tuple[str | int, ...]  # the keys and list indices that lead to a value in a file

MOST_MESSAGES = 5  # in one error

_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "object": "a table of keys",
}


class Section(BaseModel):
    """The base of every table of keys in a user's file: frozen, and refusing unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


S = TypeVar("S", bound=BaseModel)


def setting(default: Any, title: str, description: str, *, live: bool = False) -> Any:
    """Declare a field as a setting. A `live` one can change mid-run; any other restarts the run."""
    return Field(default, title=title, description=description, json_schema_extra={"live": live})


def with_automatic(section: S, **automatic: Any) -> S:
    """A copy of a section in which each of these keys that is "auto" has the value given."""
    return section.model_copy(
        update={key: value for key, value in automatic.items() if getattr(section, key) == "auto"}
    )


@dataclass(frozen=True)
class Setting:
    """What the schema says of one key."""

    key: str  # dotted
    field: FieldInfo

    @property
    def title(self) -> str:
        return self.field.title or self.key

    @property
    def description(self) -> str:
        return self.field.description or ""

    @property
    def live(self) -> bool:
        """Whether it can change without restarting the run."""
        return self.field.json_schema_extra == {"live": True}

    @property
    def forms(self) -> list[dict[str, Any]]:
        """The JSON schemas of the kinds of value that it takes."""
        return _forms(self.field)

    @property
    def choices(self) -> list[str]:
        """The words that it takes."""
        return [word for form in self.forms for word in _words(form)]

    @property
    def allowed(self) -> str:
        """What it takes, in words that can follow "It must be"."""
        return ", or ".join(map(_describe, self.forms))


@cache
def _forms(field: FieldInfo) -> list[dict[str, Any]]:
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    return [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]


def _literals(annotation: Any) -> list[str]:
    """The strings of every `Literal` in a type, however deeply nested."""
    if isinstance(annotation, str):
        return [annotation]
    return [word for inner in get_args(annotation) for word in _literals(inner)]


def _words(form: dict[str, Any]) -> list[str]:
    """The fixed words that a JSON schema allows, if any."""
    return [form["const"]] if "const" in form else list(form.get("enum", []))


def _describe(form: dict[str, Any]) -> str:
    """What a JSON schema allows, in words."""
    if "anyOf" in form:
        return ", or ".join(map(_describe, form["anyOf"]))
    if words := _words(form):
        return ("one of " if len(words) > 1 else "") + ", ".join(f'"{word}"' for word in words)
    if form.get("type") == "array":
        most = f" of up to {form['maxItems']}" if "maxItems" in form else ""
        return f"a list{most}" + (f" (each {_describe(form['items'])})" if form.get("items") else "")
    bounds = " and ".join(f"{words} {form[key]:,}" for key, words in _BOUNDS.items() if key in form)
    return _KINDS[form.get("type", "object")] + (f" that is {bounds}" if bounds else "")


def _inner_section(annotation: Any) -> type[BaseModel] | None:
    """The section that a type holds, also as a member of a union or the items of a list."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_inner_section, get_args(annotation))), None)


def _walk(model: type[BaseModel], prefix: str = "") -> Iterator[Setting]:
    """Every field of a model and of the sections inside it."""
    for name, field in model.model_fields.items():
        yield Setting(prefix + name, field)
        if inner := _inner_section(field.annotation):
            yield from _walk(inner, f"{prefix}{name}.")


@cache
def settings_of(model: type[BaseModel]) -> dict[str, Setting]:
    """Every key that was declared with `setting`, by its dotted name. None lies inside another."""
    titled = {found.key: found for found in _walk(model) if found.field.title}
    return {key: found for key, found in titled.items() if key.rpartition(".")[0] not in titled}


@cache
def words_of(model: type[BaseModel]) -> set[str]:
    """Every word that any setting takes."""
    return {word for found in _walk(model) for word in _literals(found.field.annotation)}


def plain(value: Any) -> Any:
    """The same value in lists, dictionaries and Python's own scalars."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(inner) for inner in value]
    return str(value) if hasattr(value, "__fspath__") else value


def dotted(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Join nested keys with a dot, since TOML reads `training.epochs = 5` as a table in a table."""
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        if isinstance(value, Mapping) and value and "." not in key:
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return flat


def validated(model: type[S], keys: Any, place: Callable[[Location], str] | None = None) -> S:
    """Build `model`, or say which key is wrong and what it allows.

    Settings are named by their dotted keys. For a model that is no settings, `place` words each location.
    """
    try:
        return model.model_validate(keys)
    except ValidationError as failure:
        known = {found.key: found for found in _walk(model)}
        messages: dict[str, str] = {}
        for error in sorted(failure.errors(), key=lambda each: -len(each["loc"])):  # the most specific first
            key, message = _explain(error, known, place)
            messages.setdefault(key, message)  # a union fails once for each of its members
        raise StudioError("\n".join(list(messages.values())[:MOST_MESSAGES])) from None


def _explain(
    error: Mapping[str, Any], known: dict[str, Setting], place: Callable[[Location], str] | None
) -> tuple[str, str]:
    """The key that one of pydantic's errors is about, and a sentence for the user."""
    names = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(names)
    if error["type"] == "extra_forbidden":
        if place:
            hint = suggestion(names[-1], [other.rpartition(".")[2] for other in known])
            return key, f'{place(error["loc"][:-1])}: there is no key "{names[-1]:.60}".{hint}'
        elsewhere = [other for other in known if other.rpartition(".")[2] == names[-1]]
        hint = f' Did you mean "{elsewhere[0]}"?' if elsewhere else suggestion(key, known)
        return key, f'There is no setting "{key}".{hint}'
    while key and key not in known:  # pydantic appends the member of a union, or a dictionary's key
        key = key.rpartition(".")[0]
    if place:
        key = place(tuple(part for part in error["loc"] if isinstance(part, int) or part in key.split(".")))
    if error["type"] == "missing":
        return key, f"{key} is missing."
    if not key or error["type"] == "value_error":
        reason = error["msg"].removeprefix("Value error, ")
        return key, f"{key or 'The experiment'}: {reason}" + ("" if reason.endswith((".", "?")) else ".")
    given = error["input"]
    if not place:
        hint = suggestion(given, known[key].choices) if isinstance(given, str) else ""
        wanted = f"It must be {known[key].allowed}.{hint}"
    elif error["type"] == "model_type":
        wanted = "It must be a table of keys."
    else:
        wanted = re.sub(r"^\w+ should", "It must", error["msg"]) + "."
    return key, f"{key} cannot be {given!r:.60}. {wanted}"
