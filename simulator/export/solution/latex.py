"""A solution, or one step, as LaTeX. A whole document needs only the packages of a basic installation."""

import re
import unicodedata

from simulator.analysis.inspector.rounding import Cells, WrittenStep
from simulator.export.solution.document import (
    Equation,
    Item,
    Line,
    NetworkPicture,
    Passage,
    ResultTable,
    SectionHeading,
    Solution,
    Symbols,
    characters,
    column_pieces,
)

PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[a4paper,margin=20mm]{geometry}
\usepackage{amsmath,array,longtable,iftex}
% A character that pdfLaTeX has no font for is shown by its number. XeLaTeX and LuaLaTeX print it.
\newcommand{\other}[2]{\ifPDFTeX[U+#1]\else#2\fi}
\newcommand{\step}[1]{{\raggedright\hangindent=2em\interlinepenalty=5000 #1\par}}
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{\dimexpr#1\linewidth-2\tabcolsep}}
\setlength{\parindent}{0pt}
\setlength{\parskip}{5pt}
\setlength{\lineskip}{4pt}
\setlength{\LTleft}{0pt}
\renewcommand{\arraystretch}{1.2}
\begin{document}
"""
_SIGNS = {
    "−": "-",
    "×": r"\times ",
    "÷": r"\div ",
    "·": r"\cdot ",
    "⊙": r"\odot ",
    "²": "^2",
    "√": r"\surd ",
    "′": "'",
    "∞": r"\infty ",
    "…": r"\cdots ",
    "→": r"\to ",
    "ℓ": r"\ell ",
    "∂": r"\partial ",
    "½": r"\frac{1}{2}",
    "ŷ": r"\hat{y}",
    **{chr(0x2080 + digit): f"{{}}_{digit}" for digit in range(10)},
    **{letter: f"\\{unicodedata.name(letter).split()[-1].lower()} " for letter in "αβγδεηθμπστφω"},
    "λ": r"\lambda ",
    "Σ": r"\Sigma ",
    "Δ": r"\Delta ",
}
_SPECIAL = {
    **{each: f"\\{each}" for each in "#%&_{}"},
    **{
        each: f"{{{each}}}" for each in "[]*-'!?"
    },  # they could join their neighbours in a command or ligature
    **{each: rf"\texttt{{\char{ord(each)}}}" for each in '\\^~"`<>|$'},
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"  # that the standard fonts have
_HEADINGS = ("section", "subsection", "subsubsection")
LONGEST_WORD = 20  # characters, after which a user's word may break


def step_latex(line: WrittenStep) -> str:
    """One of the inspector's steps, for math mode: its formula, its working and its result."""
    return lines_latex([Equation.of_written(line)])


def lines_latex(equations: list[Equation]) -> str:
    """Equations for math mode, one under another, each with its formula."""
    rows = []
    for equation in (each for each in equations if each.symbol or each.formula):  # not a table's old value
        formula = equation.formula.partition(" = ")[2].partition(r", \quad")[0]
        symbol = equation.symbol or equation.formula.partition(" = ")[0]
        sides = [symbol, formula, *_numbers(equation)]
        rows.append(" = ".join(filter(None, sides)).replace(r"\allowbreak ", ""))
    if len(rows) == 1:
        return rows[0]
    aligned = " \\\\\n".join(row.replace(" = ", " &= ", 1) for row in rows)
    return f"\\begin{{aligned}}\n{aligned}\n\\end{{aligned}}"


def math_latex(item: Symbols | Equation) -> str:
    """An item for math mode."""
    if isinstance(item, Symbols):
        return item.latex
    return " = ".join(filter(None, (item.symbol, *_numbers(item))))


def _numbers(equation: Equation) -> list[str]:
    """The working and the result."""
    result = _piece(equation.result)
    if equation.is_answer and isinstance(equation.result, str):
        result = rf"\mathbf{{{result}}}"
    return [" ".join(map(_piece, equation.working)), result]


def _piece(piece: str | Cells) -> str:
    if not isinstance(piece, str):
        return _matrix(piece)
    text = re.sub(r"[A-Za-z]+(?: [A-Za-z]+)*", lambda name: rf"\mathrm{{{name[0]}}}", piece)
    text = re.sub(r"(?<=[A-Za-z]) (?=[A-Za-z])", r"\\ ", text)
    text = re.sub(r"(?<=\d\\mathrm\{e\})−", "{−}", text)  # an exponent's sign is no subtraction
    return re.sub(" +", " ", "".join(_SIGNS.get(each, each) for each in text)).strip()


def _matrix(cells: Cells) -> str:
    pieces = column_pieces(cells)
    written = []
    for position, piece in enumerate(pieces):
        rows = r" \\ ".join(" & ".join(map(_piece, row)) for row in piece)
        left = "[" if position == 0 else "."
        right = "]" if position == len(pieces) - 1 else "."
        columns = "r" * len(piece[0])
        written.append(rf"\left{left}\begin{{array}}{{{columns}}} {rows} \end{{array}}\right{right}")
    return r" \cdots \allowbreak \cdots ".join(written)


def text_latex(text: str) -> str:
    """Any text, such as a column's name, so that it prints as itself and runs no command."""
    words = []
    for word in unicodedata.normalize("NFC", text).split():
        pieces = (word[first : first + LONGEST_WORD] for first in range(0, len(word), LONGEST_WORD))
        words.append(r"\allowbreak{}".join("".join(map(_character, piece)) for piece in pieces))
    return " ".join(words)


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character in _SIGNS:
        return f"${_SIGNS[character].strip()}$"
    if not character.isprintable():
        return f"{{[}}U+{ord(character):04X}{{]}}"
    accent = unicodedata.normalize("NFD", character)[1:]
    is_accented = character < "\u0180" and accent != "" and accent in _ACCENTS
    if character.isascii() or is_accented or character in "ßæÆøØłŁœŒ":
        return character
    return rf"\allowbreak\other{{{ord(character):04X}}}{{{character}}}"


def as_latex(solution: Solution) -> str:
    """A whole document, for pdfLaTeX, XeLaTeX or LuaLaTeX."""
    return PREAMBLE + "\n\n".join(map(_passage, solution.passages)) + "\n\n\\end{document}\n"


def _passage(passage: Passage) -> str:
    if isinstance(passage, ResultTable):
        return _table(passage)
    if isinstance(passage, NetworkPicture):
        return _picture(passage)
    if isinstance(passage, Line):
        items = passage.spaced(_item, r"\qquad ")
        return rf"\step{{{items}}}" + (r"\nopagebreak" if passage.is_rule else "")
    return _heading(passage)


def _picture(picture: NetworkPicture) -> str:
    def point(x: float, y: float) -> str:
        return f"({x:.1f},{picture.height - y:.1f})"

    lines = [r"\setlength{\unitlength}{0.75pt}", rf"\begin{{picture}}({picture.width:g},{picture.height:g})"]
    for left, start, right, end in picture.edges:  # \line has only a few slopes
        middle = point((left + right) / 2, (start + end) / 2)
        lines.append(rf"\qbezier{point(left, start)}{middle}{point(right, end)}")
    for x, y, symbol in picture.units:
        lines.append(rf"\put{point(x, y)}{{\circle{{{2 * picture.radius:g}}}}}")
        lines.append(rf"\put{point(x, y)}{{\makebox(0,0){{${symbol}$}}}}")
    return "\n".join([*lines, r"\end{picture}"])


def _heading(heading: SectionHeading) -> str:
    if heading.level == len(_HEADINGS):
        return rf"\textit{{{text_latex(heading.text)}}}\par\nopagebreak"
    command = rf"\{_HEADINGS[heading.level]}*{{{text_latex(heading.text)}}}"
    return f"\\clearpage\n{command}" if heading.new_page else command


def _item(item: Item) -> str:
    return text_latex(item) if isinstance(item, str) else f"${math_latex(item)}$"


def _table(table: ResultTable) -> str:
    columns = zip(table.headings, *(row.items for row in table.rows), strict=True)
    widths = [min(60, max(map(characters, column))) + 5 for column in columns]
    shares = "".join(f"L{{{0.99 * width / max(sum(widths), 90):.3f}}}" for width in widths)
    head = " & ".join(map(text_latex, table.headings))
    rows = "".join(" & ".join(map(_item, row.items)) + " \\\\\n" for row in table.rows)
    return f"\\begin{{longtable}}{{{shares}}}\n{head} \\\\ \\hline\n\\endhead\n{rows}\\end{{longtable}}"
