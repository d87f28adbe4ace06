"""The course's terms: what each means, the lesson that explains it, and where a text uses it."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from simulator.base.schema import Section
from simulator.lessons import course
from simulator.lessons.lesson import Lesson, Plan
from simulator.lessons.markup import Span, spans


class GlossaryTerm(Section):
    """An entry of the glossary."""

    lesson: str  # the one that explains it
    means: str  # marked-up text
    also: tuple[str, ...] = ()  # the other names that books use
    forms: tuple[str, ...] = ()  # other spellings to recognise, besides a plural in s


@cache
def terms() -> dict[str, GlossaryTerm]:
    """Every entry by its name, in alphabetical order."""
    entries = tomllib.loads((files("resources") / "glossary.toml").read_text(encoding="utf-8"))
    return {name: GlossaryTerm(**entries[name]) for name in sorted(entries, key=str.casefold)}


@cache
def _spellings() -> tuple[re.Pattern[str], list[str]]:
    """A pattern with a group for each spelling, longest first, and the name of each group's term."""
    named = [(form, name) for name, term in terms().items() for form in (name, *term.forms)]
    named.sort(key=lambda pair: -len(pair[0]))
    groups = "|".join(f"({re.escape(form)}s?)" for form, _ in named)
    return re.compile(rf"(?<![\w-])(?:{groups})(?![\w-])", re.IGNORECASE), [name for _, name in named]


def uses(span: Span) -> Iterator[tuple[str, slice]]:
    """Each term in a span's words, with its place. In "learning rate", the longest term is the one used."""
    pattern, names = _spellings()
    for match in () if span.is_formula else pattern.finditer(span.text):
        yield names[(match.lastindex or 0) - 1], slice(*match.span())


def terms_in(text: str) -> list[str]:
    """The terms of a passage, in the order of their first use."""
    return list(dict.fromkeys(name for span in spans(text) for name, _ in uses(span)))


def first_uses(text: str, met: set[str]) -> set[str]:
    """The terms to link in a passage: those outside its links that are not yet `met`. They then are."""
    new = {name for span in spans(text) if not span.link for name, _ in uses(span)} - met
    met |= new
    return new


def matching(words: str) -> list[str]:
    """The terms that have some words in one of their names."""
    return [
        name
        for name, term in terms().items()
        if any(words.strip().casefold() in each.casefold() for each in (name, *term.also, *term.forms))
    ]


def _teaching(plan: Plan) -> Iterator[tuple[str, str]]:
    """The passages that a student must understand. The closing words and the references may look ahead."""
    return (each for each in plan.passages() if each[0] not in ("lesson.closing", "lesson.why.reading"))


def term_faults(lesson: Lesson) -> list[str]:
    """For a lesson of the course: each term that it uses before its explanation, or omits to explain."""
    if lesson.name not in course.names():
        return []
    taken = course.path_to(lesson.name)
    places: dict[str, str] = {}
    for place, text in _teaching(lesson.plan):
        places = dict.fromkeys(terms_in(text), place) | places
    early = [
        f'{place}: "{name}" is explained in {terms()[name].lesson}, which is not on the way to this lesson.'
        for name, place in places.items()
        if terms()[name].lesson not in taken
    ]
    return early + [
        f'lesson: the glossary says that it explains "{name}", but it never uses the term.'
        for name, term in terms().items()
        if term.lesson == lesson.name and name not in places
    ]
