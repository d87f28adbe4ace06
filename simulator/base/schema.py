"""How settings are declared, described and validated."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from simulator.base.errors import StudioError, suggestion

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Size = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, lt=1)]
Index = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1)]
Auto = Literal["auto"]
Seed = Annotated[Index, Field(lt=2**63)]
Matrix = tuple[tuple[Number, ...], ...]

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
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


S = TypeVar("S", bound=BaseModel)


def setting(default: Any, title: str, description: str, *, live: bool = False) -> Any:
    """A live setting changes mid-run; any other restarts the run."""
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
        return ", or ".join(map(_describe, self.forms))


@cache
def _forms(field: FieldInfo) -> list[dict[str, Any]]:
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    return [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]


def _literals(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [word for inner in get_args(annotation) for word in _literals(inner)]


def _words(form: dict[str, Any]) -> list[str]:
    return list(form.get("enum", [form["const"]] if "const" in form else []))


def _describe(form: dict[str, Any]) -> str:
    if words := _words(form):
        return ("one of " if len(words) > 1 else "") + ", ".join(f'"{word}"' for word in words)
    if form.get("type") == "array":
        most = f" of up to {form['maxItems']}" if "maxItems" in form else ""
        return f"a list{most}" + (f" (each {_describe(form['items'])})" if form.get("items") else "")
    bounds = " and ".join(f"{words} {form[key]:,}" for key, words in _BOUNDS.items() if key in form)
    return _KINDS[form.get("type", "object")] + (f" that is {bounds}" if bounds else "")


def _inner_section(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_inner_section, get_args(annotation))), None)


def _walk(model: type[BaseModel], prefix: str = "") -> Iterator[Setting]:
    for name, field in model.model_fields.items():
        yield Setting(prefix + name, field)
        if inner := _inner_section(field.annotation):
            yield from _walk(inner, f"{prefix}{name}.")


@cache
def settings_of(model: type[BaseModel]) -> dict[str, Setting]:
    """Every key that was declared with `setting`, by its dotted name."""
    return {found.key: found for found in _walk(model) if found.field.title}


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
    """TOML reads `training.epochs = 5` as a table in a table. This makes it one key again."""
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        nested = isinstance(value, Mapping) and value and "." not in key
        flat |= {f"{key}.{name}": inner for name, inner in value.items()} if nested else {key: value}
    return flat


def validated(model: type[S], keys: Any) -> S:
    """Build `model`, or say which key is wrong and what it allows."""
    try:
        return model.model_validate(keys)
    except ValidationError as failure:
        known = {found.key: found for found in _walk(model)}
        messages: dict[str, str] = {}
        for error in sorted(failure.errors(), key=lambda each: -len(each["loc"])):  # the most specific first
            key, message = _explain(error, known)
            messages.setdefault(key, message)  # a union fails once for each of its members
        raise StudioError("\n".join(list(messages.values())[:5])) from None


def _explain(error: Mapping[str, Any], known: dict[str, Setting]) -> tuple[str, str]:
    names = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(names)
    if error["type"] == "extra_forbidden":
        elsewhere = [other for other in known if other.rpartition(".")[2] == names[-1]]
        hint = f' Did you mean "{elsewhere[0]}"?' if elsewhere else suggestion(key, known)
        return key, f'There is no setting "{key}".{hint}'
    while key and key not in known:
        key = key.rpartition(".")[0]
    if error["type"] == "missing":
        return key, f"{key} is missing."
    if not key or error["type"] == "value_error":
        return key, f"{key or 'The experiment'}: {error['msg'].removeprefix('Value error, ')}."
    given = error["input"]
    hint = suggestion(given, known[key].choices) if isinstance(given, str) else ""
    return key, f"{key} cannot be {given!r:.60}. It must be {known[key].allowed}.{hint}"
