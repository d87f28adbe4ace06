"""Colours, type and icons. A colour has one meaning: blue positive, orange negative, violet current."""

import time
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Literal
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, QTemporaryDir, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

Mode = Literal["system", "light", "dark"]
Size = Literal["tiny", "small", "body", "title", "figure"]
_PIXELS: dict[Size, int] = {"tiny": 11, "small": 12, "body": 13, "title": 14, "figure": 17}
PRESENTATION_SCALE = 1.2  # the least, which is for a small screen
RESTYLING_SECONDS = 0.01  # of restyling, between turns of the event loop


@dataclass(frozen=True, eq=False)
class Colours:
    """One theme's palette, as "#rrggbb"."""

    page: str
    card: str
    well: str  # a patch on a card, and zero on a colour scale
    line: str
    border: str
    faint: str
    muted: str
    ink: str
    blue: str
    orange: str
    violet: str
    violet_wash: str
    held_out: str
    validation: str
    good: str
    bad: str
    bad_wash: str
    # Told apart by colour-blind eyes too (after Okabe and Ito, and Tol); classes also differ in shape.
    others: tuple[str, ...]


LIGHT = Colours(
    page="#f3f5f9",
    card="#ffffff",
    well="#f2f4f7",
    line="#e1e5ec",
    border="#d3d9e3",
    faint="#a3acbb",
    muted="#606b80",
    ink="#1d2433",
    blue="#1f6fb8",
    orange="#e07b12",
    violet="#7a3fd1",
    violet_wash="#f1eafc",
    held_out="#0b8f7f",
    validation="#c2457f",
    good="#13804a",
    bad="#bb2d2d",
    bad_wash="#fdecec",
    others=("#009e73", "#cc5f9c", "#b39b00", "#3fb4d6", "#8c4a2f", "#5f6b7a", "#7fae3a", "#882255"),
)
DARK = Colours(
    page="#11151c",
    card="#1a202b",
    well="#262e3c",
    line="#2d3646",
    border="#3b4659",
    faint="#66728a",
    muted="#9ca8bd",
    ink="#e8ecf4",
    blue="#58a6f0",
    orange="#f59b3d",
    violet="#b38cff",
    violet_wash="#2f2750",
    held_out="#35d0ba",
    validation="#f585b8",
    good="#54d18c",
    bad="#ff8585",
    bad_wash="#45232a",
    others=("#2fcf9f", "#ee8fc4", "#e0cb45", "#86dcf2", "#c98a6b", "#aab5c4", "#a6d65f", "#d9557f"),
)


class Theme(QObject):
    """The present colours and scale, and the style sheet made from them. `theme` is the only instance."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.scale = 1.0
        self.presenting = False
        self.mode: Mode = "system"
        self.style_sheet = ""
        self._icons = QTemporaryDir()
        self._styled: WeakSet[QWidget] = WeakSet()
        self._awaiting_style: list[QWidget] = []  # taken from the end, where the visible ones are

    def choose(
        self, mode: Mode | None = None, presenting: bool | None = None, scale: float | None = None
    ) -> None:
        """Set the mode, presentation mode or the type's scale. Call it once, with none, before any widget."""
        self.mode = mode or self.mode
        if presenting is None:
            presenting = self.presenting
        elif scale is None:
            scale = PRESENTATION_SCALE if presenting else 1.0
        scale = scale or self.scale
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if self.mode == "dark" or (self.mode == "system" and system_is_dark) else LIGHT
        if (colours, scale, presenting) == (self.colours, self.scale, self.presenting) and self.style_sheet:
            return
        if not self.style_sheet:  # the first call
            QApplication.setStyle("Fusion")
            for font in (files("resources") / "fonts").iterdir():
                if font.name.endswith(".otf"):
                    QFontDatabase.addApplicationFontFromData(font.read_bytes())
            QApplication.setFont(self.font())
            QGuiApplication.styleHints().colorSchemeChanged.connect(lambda: self.choose())
        self.colours = colours
        self.scale = scale
        self.presenting = presenting
        self._restyle()
        self.changed.emit()

    def _restyle(self) -> None:
        """Tint the icons and fill in the style sheet, then start giving it to the widgets."""
        colours = self.colours
        folder = Path(self._icons.path()) / colours.card[1:]  # one for each palette
        if not folder.exists():
            folder.mkdir()
            for icon in (files("resources") / "icons").iterdir():
                for ending, colour in ((".svg", colours.muted), ("-inverse.svg", colours.card)):
                    tinted = icon.read_text().replace("currentColor", colour)
                    (folder / icon.name.replace(".svg", ending)).write_text(tinted)
        sizes = {name: self.px(pixels) for name, pixels in _PIXELS.items()}
        template = Template((files("resources") / "style.qss").read_text().partition("*/")[2])
        self.style_sheet = template.substitute(
            asdict(colours) | sizes, pill=self.px(7) + 3, icons=folder.as_posix()
        )
        self._awaiting_style = sorted(filter(isValid, self._styled), key=QWidget.isVisible)
        QTimer.singleShot(4, self, self._restyle_some)

    def apply_style(self, *widgets: QWidget) -> None:
        """Give widgets the style sheet, now and after each change.

        Each part of the window has its own, since restyling them all at once would freeze it.
        """
        for widget in widgets:
            widget.setStyleSheet(self.style_sheet)
            self._styled.add(widget)

    @property
    def settled(self) -> bool:
        """Whether every widget has the present style sheet."""
        return not self._awaiting_style

    @property
    def visible_settled(self) -> bool:
        """Whether every visible widget has the present style sheet."""
        return not any(isValid(widget) and widget.isVisible() for widget in self._awaiting_style)

    def _restyle_some(self) -> None:
        deadline = time.perf_counter() + RESTYLING_SECONDS
        while self._awaiting_style and time.perf_counter() < deadline:
            widget = self._awaiting_style.pop()
            if isValid(widget):
                self.apply_style(widget)
        if self._awaiting_style:
            QTimer.singleShot(4, self, self._restyle_some)

    def px(self, pixels: float) -> int:
        """A length that grows with the type."""
        return round(pixels * self.scale)

    def font(self, size: Size = "body", bold: bool = False) -> QFont:
        return _font(self.px(_PIXELS[size]), bold)

    def icon(self, name: str, inverse: bool = False) -> QIcon:
        """An icon of resources/icons, tinted for the theme. `inverse` is for a dark button."""
        ending = "-inverse.svg" if inverse else ".svg"
        return _icon(f"{self._icons.path()}/{self.colours.card[1:]}/{name}{ending}")

    def class_colour(self, index: int) -> str:
        colours = (self.colours.orange, self.colours.blue, *self.colours.others)
        return colours[index % len(colours)]

    def series_colour(self, index: int) -> str:
        """A colour for things with no sign or class, such as competitive units and compared runs."""
        return self.colours.others[index % len(self.colours.others)]


@cache
def _icon(path: str) -> QIcon:
    return QIcon(path)  # `cache(QIcon)` would read its docstring, which PySide is slow to make


@cache
def _font(pixels: int, bold: bool) -> QFont:
    font = QFont("Inter")
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


theme = Theme()
