"""A lesson's text: paragraphs and lists of words, **bold**, *italics*, $formulas$ and [links](verb:target).

markdown-it finds the paragraphs and lists. Within one, the rules are not Markdown's: a link's target may hold
spaces and quotes, styles do not nest, and underscores, backticks and HTML are only text.
"""

import inspect
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import dotted

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

Style = Literal["plain", "bold", "italic", "formula", "display", "link"]  # display: a $$formula$$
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

_DEEPEST_LIST = 4  # a list nested any deeper stays text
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
    """What a click on a link asks for. The window gives the target its meaning."""

    verb: Verb
    target: str

    @classmethod
    def read(cls, address: str) -> "TextLink":
        """Parse the `verb:target` between a link's round brackets."""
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
    """A stretch of text in one style. A formula's text is LaTeX."""

    style: Style
    text: str
    link: TextLink | None = None

    @property
    def is_formula(self) -> bool:
        return self.style in ("formula", "display")


@dataclass(slots=True)
class Paragraph:
    """A paragraph or an item of a list."""

    spans: list[Span]
    depth: int = 0  # how many lists it is inside
    marker: str = ""  # where it begins an item: a bullet, or the number as it was typed


def paragraphs(text: str) -> list[Paragraph]:
    """Parse a passage. An unclosed formula or a faulty link raises a `StudioError`."""
    found: list[Paragraph] = []
    depth = 0
    for token in _parse(text)[1]:
        if token.type == "list_item_open":
            depth += 1
            found.append(Paragraph([], depth, token.info + token.markup if token.info else "•"))
        elif token.type == "list_item_close":
            depth -= 1
        elif token.type == "inline":
            begins_item = found and found[-1].depth == depth and not found[-1].spans
            if not begins_item:
                found.append(Paragraph([], depth))
            found[-1].spans = list(_spans(_one_line(token.content)))
    return found


def spans(text: str) -> list[Span]:
    """Every span of a passage, in order."""
    return [span for paragraph in paragraphs(text) for span in paragraph.spans]


def unwrapped(text: str) -> str:
    """The same passage with each paragraph and each item on one line, for editing."""
    lines, tokens = _parse(text)
    for token in reversed(tokens):
        if token.type == "inline" and token.map:
            first, end = token.map
            indent = len(lines[first]) - len(lines[first].lstrip(" ")) if token.level > 1 else 0
            lines[first:end] = [" " * indent + _one_line(" ".join(lines[first:end]))]
    return "\n".join(lines)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _parse(text: str) -> tuple[list[str], list["Token"]]:
    """A passage's tidied lines, and markdown-it's tokens, which refer to those lines."""
    parts = re.split(r"\n\s*\n", inspect.cleandoc(text.replace("\r", " ")))
    # A line that begins with a minus sign inside a formula, or any other span, is no item.
    source = "\n\n".join(
        _SPAN.sub(lambda span: span[0].replace("\n", " "), part) for part in parts if part.strip()
    )
    tokens = _markdown().parse(source, {"lists": True})
    if sum(token.type == "list_item_open" for token in tokens) == 1:  # such as "4. That is the answer."
        tokens = _markdown().parse(source, {"lists": False})
    return source.split("\n"), tokens


@cache
def _markdown() -> "MarkdownIt":
    """A parser of paragraphs and lists, and nothing else."""
    from markdown_it import MarkdownIt, rules_block  # not before a lesson opens, for a quick launch

    def cautious_list(state: "StateBlock", line: int, end: int, interrupting: bool) -> bool:
        """Markdown's rule for lists, kept away from wrapped sentences and from rows of dashes."""
        if not state.env["lists"] or state.level >= 2 * _DEEPEST_LIST:  # a list and its item are two levels
            return False
        in_sentence = interrupting and state.listIndent < 0
        if in_sentence and not state.getLines(line - 1, line, 0, False).rstrip(" *").endswith(":"):
            return False
        has_words = state.getLines(line, line + 1, 0, False).strip(" -+*")
        return bool(has_words) and rules_block.list_block(state, line, end, interrupting)

    parser = MarkdownIt("zero").enable("list").disable("inline")
    parser.block.ruler.at("list", cautious_list, {"alt": ["paragraph"]})
    return parser


def _spans(paragraph: str) -> Iterator[Span]:
    """Split one paragraph, on one line, where its style changes."""
    position = 0
    for match in _SPAN.finditer(paragraph):
        yield from _plain(paragraph[position : match.start()])
        position = match.end()
        style = str(match.lastgroup)
        if style == "address":
            yield Span("link", match["link"], TextLink.read(match["address"]))
        elif style == "stop":  # punctuation joins its formula, or it could wrap to a line of its own
            yield Span("formula", rf"{match['formula']}\text{{{match['stop']}}}")
        else:
            yield Span(cast(Style, style), match[style])
    yield from _plain(paragraph[position:])


def _plain(text: str) -> list[Span]:
    """The span, if any, for text between two styled ones."""
    if "$" in text:
        raise StudioError(r"a formula has no closing $. Write a dollar sign as \$.")
    return [Span("plain", text)] if text else []


def assignments(text: str) -> dict[str, Any]:
    """Parse settings written as in `training.learning_rate = 0.5, network.activation = "relu"`."""
    try:
        return dotted(tomllib.loads(f"keys = {{{text}}}")["keys"])
    except (tomllib.TOMLDecodeError, RecursionError):
        raise StudioError(
            f'cannot read "{text:.60}". Write it like: training.epochs = 50, network.activation = "relu".'
        ) from None
