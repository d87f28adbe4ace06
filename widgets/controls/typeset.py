"""LaTeX as sharp images in the theme's colours. Any thread may call these."""

import json
import math
import threading
from dataclasses import dataclass
from functools import lru_cache
from xml.etree import ElementTree

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from simulator.base.errors import StudioError
from widgets.controls.theme import theme

LONGEST = 2000  # characters
_RECIPE = "formula"  # the key of the text in an image that says how it was made
_EM = 100  # the type size of an outline
_one_at_a_time = threading.Lock()  # ziamath shares its fonts between calls


@dataclass(frozen=True, slots=True)
class FormulaOutline:
    """A formula's shapes. Lengths are in units of the type size."""

    svg: bytes
    width: float
    ascent: float  # above the baseline
    descent: float


@dataclass(frozen=True, slots=True, eq=False)
class Formula:
    """A typeset formula. Lengths are in the window's pixels, whatever the screen's density."""

    image: QImage
    width: int
    height: int
    ascent: int  # from the top of the image to the baseline


def outline(latex: str, inline: bool = True) -> FormulaOutline:
    """The slow half of `typeset`. Once it has run off the GUI thread, any size and colour is quick."""
    return _outline(latex, inline)  # a cache would tell a default argument from the same one given


@lru_cache(maxsize=2048)
def _outline(latex: str, inline: bool) -> FormulaOutline:
    if len(latex) > LONGEST:
        raise StudioError(f"A formula may have at most {LONGEST:,} characters, not {len(latex):,}.")
    with _one_at_a_time:
        import ziamath  # slow to import

        ziamath.config.svg2 = False  # Qt draws no <symbol>
        try:
            laid_out = ziamath.Latex(latex, size=_EM, inline=inline, margin=_EM / 20)
            drawing = laid_out.svgxml()
        except Exception as error:  # the parser's errors have no common base
            raise StudioError(f'Cannot typeset "{latex}": it is not complete, valid LaTeX.') from error
    for text in laid_out.mathml.itertext():
        if text.startswith("\\") and text[1:2].isalpha():
            raise StudioError(f'Cannot typeset "{latex}": {text} is not a known command.')
    _, top, width, height = (float(each) / _EM for each in drawing.attrib["viewBox"].split())
    return FormulaOutline(ElementTree.tostring(drawing), width, -top, height + top)


def typeset(
    latex: str, pixels: int = 0, colour: str = "", ratio: float = 2.0, inline: bool = True
) -> Formula:
    """Render LaTeX as an image.

    `pixels` is the type size, which by default suits body text, and `colour` defaults to the ink.
    `ratio` is the widget's `devicePixelRatioF()`. Without `inline`, fractions and sums are full size.
    """
    return _painted(latex, inline, pixels or theme.px(15), colour or theme.colours.ink, ratio)


@lru_cache(maxsize=1024)
def _painted(latex: str, inline: bool, pixels: int, colour: str, ratio: float) -> Formula:
    shapes = outline(latex, inline)
    # A baseline on a whole pixel keeps the feet of the letters sharp.
    width = max(1, math.ceil(shapes.width * pixels))
    ascent = math.ceil(shapes.ascent * pixels)
    height = max(1, ascent + math.ceil(shapes.descent * pixels))
    image = QImage(
        math.ceil(width * ratio), math.ceil(height * ratio), QImage.Format.Format_ARGB32_Premultiplied
    )
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(shapes.svg).render(painter, _area(shapes, pixels))
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(QRectF(0, 0, width + 1, height + 1), QColor(colour))
    image.setText(_RECIPE, json.dumps([latex, inline, pixels, colour]))
    return Formula(image, width, height, ascent)


def shapes_of(image: QImage) -> tuple[bytes, QRectF] | None:
    """If an image is a typeset formula, the same as a coloured SVG, with its place in the image."""
    if not image.text(_RECIPE):
        return None
    latex, inline, pixels, colour = json.loads(image.text(_RECIPE))
    shapes = outline(latex, inline)
    return shapes.svg.replace(b'"black"', f'"{colour}"'.encode()), _area(shapes, pixels)


def _area(shapes: FormulaOutline, pixels: int) -> QRectF:
    """Where a formula lies in its image, whose baseline is on a whole pixel."""
    ascent = shapes.ascent * pixels
    return QRectF(0, math.ceil(ascent) - ascent, shapes.width * pixels, ascent + shapes.descent * pixels)
