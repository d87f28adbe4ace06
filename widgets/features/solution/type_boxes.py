"""Words, symbols and matrices as boxes of positioned text.

`controls.typeset` makes outlines, which cannot be selected in a PDF and are too slow for a whole page.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontMetricsF, QPainter

from simulator.analysis.inspector.rounding import Cells

Face = Literal["words", "bold", "math", "italic"]
MATH_FONT = "STIX Two Math"
_SPACED = set("=+−×÷·⋅⊙<>≤≥→⇒")  # signs with room on both sides
_SCRIPT = 0.72  # of the size of what it is attached to
_SMALLEST = 8  # pixels


class TextRun(NamedTuple):
    """Text in one font. `y` is its baseline."""

    x: float
    y: float
    text: str
    face: Face
    size: int


@dataclass(frozen=True, slots=True)
class TypeBox:
    """Text and rules around a baseline at y = 0. It holds no Qt object, so it can pass between threads."""

    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    runs: tuple[TextRun, ...] = ()
    rules: tuple[tuple[float, float, float, float], ...] = ()  # filled rectangles: x, y, width, height
    strokes: tuple[tuple[float, float, float, float], ...] = ()  # x and y of one end, and of the other
    circles: tuple[tuple[float, float, float], ...] = ()  # x, y, radius

    @property
    def height(self) -> float:
        return self.ascent + self.descent


def placed(boxes: Iterable[tuple[float, float, TypeBox]]) -> TypeBox:
    """One box from several, each with its x and the y of its baseline."""
    width = ascent = descent = 0.0
    runs: list[TextRun] = []
    rules: list[tuple[float, float, float, float]] = []
    strokes: list[tuple[float, float, float, float]] = []
    circles: list[tuple[float, float, float]] = []
    for x, y, box in boxes:
        width = max(width, x + box.width)
        ascent = max(ascent, box.ascent - y)
        descent = max(descent, box.descent + y)
        runs += [TextRun(x + run.x, y + run.y, run.text, run.face, run.size) for run in box.runs]
        rules += [(x + left, y + top, across, down) for left, top, across, down in box.rules]
        strokes += [(x + left, y + start, x + right, y + end) for left, start, right, end in box.strokes]
        circles += [(x + across, y + down, radius) for across, down, radius in box.circles]
    return TypeBox(width, ascent, descent, tuple(runs), tuple(rules), tuple(strokes), tuple(circles))


def beside(boxes: Iterable[TypeBox]) -> TypeBox:
    """Boxes from left to right, on one baseline."""
    places = []
    x = 0.0
    for box in boxes:
        places.append((x, 0.0, box))
        x += box.width
    return placed(places)


def bar(x: float, y: float, width: float, height: float = 0.8) -> TypeBox:
    return TypeBox(x + width, -y, y + height, rules=((x, y, width, height),))


@cache
def load_math_font() -> None:
    """Make the typesetter's font known to Qt. Call it on the GUI thread, before any layout."""
    font = distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")
    QFontDatabase.addApplicationFontFromData(Path(str(font)).read_bytes())


@lru_cache(maxsize=1024)
def _mathml(latex: str) -> ElementTree.Element:
    from latex2mathml.converter import convert  # slow to import

    return ElementTree.fromstring(convert(latex))[0]


class Typesetter:
    """Measures and paints boxes. Threads cannot share fonts, so each has a typesetter of its own."""

    def __init__(self) -> None:
        self._fonts: dict[tuple[Face, int], tuple[QFont, QFontMetricsF]] = {}
        self._symbols: dict[tuple[str, int], list[TypeBox]] = {}

    def _font(self, face: Face, size: int) -> tuple[QFont, QFontMetricsF]:
        if (face, size) not in self._fonts:
            font = QFont("Inter")
            font.setFamilies([MATH_FONT, "Inter"] if face in ("math", "italic") else ["Inter", MATH_FONT])
            font.setPixelSize(size)
            font.setItalic(face == "italic")
            font.setWeight(QFont.Weight.DemiBold if face == "bold" else QFont.Weight.Normal)
            font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so widths hold on paper
            for feature in ("calt", "liga"):  # a PDF cannot map the glyphs that these swap in back to text
                font.setFeature(QFont.Tag(feature), 0)
            self._fonts[face, size] = font, QFontMetricsF(font)
        return self._fonts[face, size]

    def paint(self, painter: QPainter, box: TypeBox, x: float, top: float, colour: str) -> None:
        baseline = round(top + box.ascent)
        painter.setPen(QColor(colour))
        for run in box.runs:
            painter.setFont(self._font(run.face, run.size)[0])
            painter.drawText(QPointF(x + run.x, baseline + run.y), run.text)
        for left, y, width, height in box.rules:
            painter.fillRect(QRectF(x + left, baseline + y, width, height), QColor(colour))
        if box.strokes or box.circles:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.translate(x, baseline)
            for ends in box.strokes:
                painter.drawLine(QLineF(*ends))
            for across, down, radius in box.circles:
                painter.drawEllipse(QPointF(across, down), radius, radius)
            painter.restore()

    def text(self, text: str, face: Face, size: int) -> TypeBox:
        width = self._font(face, size)[1].horizontalAdvance(text)
        return TypeBox(width, 0.76 * size, 0.24 * size, (TextRun(0, 0, text, face, size),))

    def matrix(self, cells: Cells, size: int, opens: bool, closes: bool) -> TypeBox:
        """Columns of numbers. A matrix that goes on in another piece lacks a bracket on that side."""
        pitch, gap = 1.2 * size, 0.7 * size
        first_baseline = -pitch * (len(cells) - 1) / 2
        top, height = first_baseline - 0.9 * size, pitch * len(cells)
        places = []
        x = gap if opens else 0.0
        for column in zip(*cells, strict=True):
            boxes = [self.text(each, "math", size) for each in column]
            x += max(box.width for box in boxes)
            places += [(x - box.width, first_baseline + row * pitch, box) for row, box in enumerate(boxes)]
            x += gap
        for is_there, stem, serif in ((opens, 2, 2), (closes, x - 3, x - 6.2)):
            if is_there:
                bars = (bar(stem, top, 0.8, height), bar(serif, top, 4), bar(serif, top + height - 0.8, 4))
                places += [(0, 0, each) for each in bars]
        box = placed([*places, (0, 0, TypeBox(x))])
        dots = self.text("⋯ ", "math", size)
        return beside([TypeBox() if opens else dots, box, TypeBox() if closes else dots])

    def symbols(self, latex: str, size: int) -> list[TypeBox]:
        """A formula, in pieces between which a line may break."""
        if (latex, size) not in self._symbols:
            self._symbols[latex, size] = self._row(list(_mathml(latex)), size, size)
        return self._symbols[latex, size]

    def _row(self, nodes: Sequence[ElementTree.Element], size: int, full_size: int) -> list[TypeBox]:
        boxes = []
        previous = "("  # a sign at the start, or after another, belongs to what follows it
        for node in nodes:
            box, text = self._node(node, size, full_size), node.text or ""
            room = TypeBox(0.24 * size if size == full_size else 0)
            if text in _SPACED and previous not in _SPACED and previous not in ("(", "[", ","):
                box = beside([room, box, room])
            elif text == "," or previous in ("ln", "log"):
                box = beside([box, room] if text == "," else [TypeBox(room.width / 2), box])
            boxes.append(box)
            previous = text
        return boxes

    def _node(self, node: ElementTree.Element, size: int, full_size: int) -> TypeBox:
        """One element of MathML."""
        tag = node.tag.rpartition("}")[2]
        small = max(_SMALLEST, round(_SCRIPT * size))
        if tag in ("mi", "mn", "mo", "mtext"):
            return self._token(node, tag, size)
        if tag == "mspace":
            length = node.get("width", "")
            return TypeBox(size * float(length.removesuffix("em")) if length.endswith("em") else 0)
        if tag in ("msub", "msup", "msubsup", "munder", "munderover"):
            return self._scripts(node, tag, size, full_size)
        if tag == "mfrac":
            above, below = (self._node(each, max(_SMALLEST, size - 3), full_size) for each in node)
            width, axis = max(above.width, below.width) + 4, -0.27 * size
            numerator = ((width - above.width) / 2, axis - 1 - above.descent, above)
            denominator = ((width - below.width) / 2, axis + 2 + below.ascent, below)
            return placed([numerator, (0, 0, bar(1, axis, width - 2)), denominator])
        if tag == "mover":
            base = self._node(node[0], size, full_size)
            if node[1].text not in ("^", "ˆ"):
                return placed([(0, 0, base), (0, 0, bar(0, -base.ascent - 1, base.width))])
            letters = "".join(node[0].itertext())
            if len(whole := unicodedata.normalize("NFC", f"{letters}\u0302")) == 1:
                return self.text(whole, "italic", size)
            hat = self.text("ˆ", "italic", small + 3)
            lift = 0.25 * size if letters.isupper() else 0.05 * size
            return placed([(0, 0, base), ((base.width - hat.width) / 2, -lift, hat)])
        inside = beside(self._row(list(node), size, full_size))
        if tag == "msqrt":
            return beside([self.text("√(", "math", size), inside, self.text(")", "math", size)])
        return inside

    def _token(self, node: ElementTree.Element, tag: str, size: int) -> TypeBox:
        text = node.text or ""
        is_variable = (
            tag == "mi" and len(text) == 1 and text.isalpha() and node.get("mathvariant") != "normal"
        )
        if is_variable and text not in "ΣΔΦℓ":
            return beside([self.text(text, "italic", size), TypeBox(0.06 * size)])
        return self.text(text, "math", size)

    def _scripts(self, node: ElementTree.Element, tag: str, size: int, full_size: int) -> TypeBox:
        """A base with a subscript, a superscript or both."""
        base = self._node(node[0], size, full_size)
        small = max(_SMALLEST, round(_SCRIPT * size))
        shifts = [-0.4 * size] if tag == "msup" else [0.24 * size, -0.42 * size]
        places = [(0.0, 0.0, base)]
        for script, shift in zip(node[1:], shifts, strict=False):
            if "".join(script.itertext()) == "′":  # the font has it raised already
                places.append((base.width + 1, 0, self.text("′", "math", size)))
            else:
                places.append((base.width, shift, self._node(script, small, full_size)))
        return placed(places)
