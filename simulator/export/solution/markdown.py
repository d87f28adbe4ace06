"""A solution as Markdown, with its mathematics between dollar signs."""

import re

from simulator.export.solution.document import (
    Item,
    Line,
    NetworkPicture,
    ResultTable,
    SectionHeading,
    Solution,
)
from simulator.export.solution.latex import math_latex


def as_markdown(solution: Solution) -> str:
    """A whole document, but for the picture, which Markdown cannot hold."""
    passages = (each for each in solution.passages if not isinstance(each, NetworkPicture))
    return "\n\n".join(map(_passage, passages)) + "\n"


def text_markdown(text: str) -> str:
    """Any text, such as a column's name, so that it makes no markup, link, tag or formula."""
    return re.sub(r"[\\`*_{}\[\]<>#|$&~^!@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))


def _passage(passage: SectionHeading | Line | ResultTable) -> str:
    if isinstance(passage, SectionHeading):
        return f"{'#' * (passage.level + 1)} {text_markdown(passage.text)}"
    if isinstance(passage, Line):
        if passage.has_matrices:  # renderers take \\ only in a formula of its own
            return "\n\n".join(map(_displayed, passage.items))
        return passage.spaced(_item, " &emsp; ")
    rows = [
        map(text_markdown, passage.headings),
        ["---"] * len(passage.headings),
        *(map(_item, row.items) for row in passage.rows),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _item(item: Item) -> str:
    if isinstance(item, str):
        return text_markdown(item)
    # Markdown would take a backslash before punctuation for its own escape.
    latex = math_latex(item).replace(r"\,", r"\thinspace ").replace(r"\!", "")
    return f"${latex.strip()}$"


def _displayed(item: Item) -> str:
    return text_markdown(item) if isinstance(item, str) else f"$$\n{math_latex(item)}\n$$"
