"""A lesson's text: paragraphs of words, **bold**, *italics*, $formulas$ and [links](verb:target)."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import dotted

Style = Literal["plain", "bold", "italic", "formula", "display", "link"]
Verb = Literal["set", "try", "show", "do", "compare", "sweep"]
# All that `do:` can do. None of them reads or writes a file.
ACTIONS = (
    "play",
    "step",
    "reset",
    "new_weights",
    "to_start",
    "to_end",
    "full_speed",
    "cross_validation",
    "baselines",
)

_SPAN = re.compile(
    r"\\(?P<plain>[$*\[])"
    r"|\$\$(?P<display>[^$]+)\$\$"
    r"|\$(?P<formula>[^$]+)\$(?P<stop>[.,;:])?"
    r"|\*\*(?P<bold>[^*\s][^*]*)\*\*"
    r"|\*(?P<italic>[^*\s][^*]*)\*"
    r"|\[(?P<link>[^\[\]]+)\]\((?P<address>[^()]*)\)"
)


@dataclass(frozen=True, slots=True)
class TextLink:
    verb: Verb
    target: str

    @classmethod
    def read(cls, address: str) -> "TextLink":
        verb, _, target = (part.strip() for part in address.partition(":"))
        if verb not in get_args(Verb) or not target:
            verbs = ", ".join(f"{each}:" for each in get_args(Verb))
            raise StudioError(f'the link "{address:.60}" must begin with one of {verbs} and name a target.')
        if verb == "do" and target not in ACTIONS:
            raise StudioError(
                f'a link cannot do "{target:.60}". It must be one of {", ".join(ACTIONS)}.'
                + suggestion(target, ACTIONS)
            )
        return cls(cast(Verb, verb), target)

    def __str__(self) -> str:
        return f"{self.verb}:{self.target}"


@dataclass(frozen=True, slots=True)
class Span:
    style: Style
    text: str
    link: TextLink | None = None


def unwrapped(text: str) -> str:
    """Each paragraph on one line. An empty line ends a paragraph."""
    return "\n\n".join(" ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part.strip())


def paragraphs(text: str) -> list[list[Span]]:
    return [list(_spans(part)) for part in unwrapped(text).split("\n\n") if part]


def spans(text: str) -> list[Span]:
    return [span for paragraph in paragraphs(text) for span in paragraph]


def _spans(paragraph: str) -> Iterator[Span]:
    at = 0
    for match in (*_SPAN.finditer(paragraph), None):
        if between := paragraph[at : match.start() if match else None]:
            if "$" in between:
                raise StudioError(r"a formula has no closing $. Write a dollar sign as \$.")
            yield Span("plain", between)
        if match:
            at, style = match.end(), str(match.lastgroup)
            if style == "address":
                yield Span("link", match["link"], TextLink.read(match["address"]))
            elif style == "stop":  # outside the formula, it could drop to a line of its own
                yield Span("formula", rf"{match['formula']}\text{{{match['stop']}}}")
            else:
                yield Span(cast(Style, style), match[style])


def assignments(text: str) -> dict[str, Any]:
    """Settings written as in `training.learning_rate = 0.5, network.activation = "relu"`."""
    try:
        return dotted(tomllib.loads(f"keys = {{{text}}}")["keys"])
    except (tomllib.TOMLDecodeError, RecursionError):
        raise StudioError(
            f'cannot read "{text:.60}". Write it like: training.epochs = 50, network.activation = "relu".'
        ) from None
