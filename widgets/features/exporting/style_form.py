"""The rows of the export dialog that choose a figure's size, type size and theme."""

from collections.abc import Callable

from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QFormLayout, QWidget

from widgets.controls import STRETCH, Choice, holder, label, row
from widgets.figure_style import (
    LARGEST_TYPE,
    PANEL_SIZE,
    PIXELS_PER_UNIT,
    SCREEN_TYPE,
    SMALLEST_TYPE,
    FigureStyle,
)

_DECIMALS = {"px": 0, "cm": 1, "mm": 0, "in": 2}
PRESETS = (
    ("Fit the content", FigureStyle()),
    ("One column of a paper", FigureStyle((8.5, 6.5), "cm", 8)),
    ("A page's width", FigureStyle((17, 10), "cm", 8)),
    ("A slide", FigureStyle((1280, 720), "px", 14)),
)
CUSTOM = "custom"


class StyleForm:
    """A list of usual sizes, boxes for any other, the type size and the theme."""

    def __init__(self, form: QFormLayout, changed: Callable[[], object]) -> None:
        """Add the rows to `form`. `changed` is called after each of the user's choices."""
        self._changed = changed
        self._unit = "px"  # of the numbers in the boxes
        self.preset = Choice("Size", [*PRESETS, ("Custom", CUSTOM)], self._choose_preset)
        self.width = _number_box("Width", 0, 99_999, self._edit_size)
        self.height = _number_box("Height", 0, 99_999, self._edit_size)
        self.unit = Choice("Unit", [(unit, unit) for unit in PIXELS_PER_UNIT], self._convert)
        self.type_size = _number_box("Type size", SMALLEST_TYPE, LARGEST_TYPE, changed)
        self.type_size.setDecimals(1)
        self.type_size.setSuffix(" pt")
        self.type_size.setToolTip(
            "Of axis titles and captions. Everything else keeps its proportion to them."
        )
        self.theme = Choice("Theme", [("Light", False), ("Dark", True)], lambda _: changed())
        sides = holder(row(self.width, label("×"), self.height, self.unit, spacing=4))
        form.addRow(label("Size"), self.preset)
        form.addRow(label(""), sides)
        form.addRow(label("Type size"), row(self.type_size, STRETCH))
        form.addRow(label("Theme"), self.theme)
        self.controls: list[QWidget] = [self.preset, sides, self.type_size, self.theme]
        self._show_size(PANEL_SIZE, "px")
        _show(self.type_size, SCREEN_TYPE)

    def style(self) -> FigureStyle:
        """The style that the rows give. Raises a `StudioError` for one that cannot be drawn."""
        size = None if self._fits_content else (self.width.value(), self.height.value())
        return FigureStyle(size, self._unit, self.type_size.value(), self.theme.value)

    def show_style(self, style: FigureStyle) -> None:
        same_size = (each for _, each in PRESETS if each.pixels == style.pixels)
        self.preset.show_value(next(same_size, CUSTOM))
        self._show_size(style.size or PANEL_SIZE, style.unit if style.size else "px")
        _show(self.type_size, style.type_size)
        self.theme.show_value(style.dark)

    def show_drawn_size(self, pixels: tuple[int, int]) -> None:
        """Show the size that fitting the content has given."""
        if self._fits_content:
            per_unit = PIXELS_PER_UNIT[self._unit]
            self._show_size((pixels[0] / per_unit, pixels[1] / per_unit), self._unit)

    @property
    def _fits_content(self) -> bool:
        return self.preset.currentIndex() == 0

    def _choose_preset(self, preset: FigureStyle | str) -> None:
        if isinstance(preset, FigureStyle):
            self.show_style(FigureStyle(preset.size, preset.unit, preset.type_size, self.theme.value))
        self._changed()

    def _edit_size(self) -> None:
        self.preset.show_value(CUSTOM)
        self._changed()

    def _convert(self, unit: str) -> None:
        ratio = PIXELS_PER_UNIT[self._unit] / PIXELS_PER_UNIT[unit]
        self._show_size((self.width.value() * ratio, self.height.value() * ratio), unit)
        self._edit_size()

    def _show_size(self, size: tuple[float, float], unit: str) -> None:
        self._unit = unit
        self.unit.show_value(unit)
        for box, side in zip((self.width, self.height), size, strict=True):
            _show(box, side, _DECIMALS[unit])


def _number_box(name: str, least: float, most: float, changed: Callable[[], object]) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=least, maximum=most)
    box.setAccessibleName(name)
    box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
    box.valueChanged.connect(lambda _: changed())
    return box


def _show(box: QDoubleSpinBox, value: float, decimals: int = 1) -> None:
    """Set a box without its counting as the user's choice."""
    box.blockSignals(True)
    box.setDecimals(decimals)
    box.setValue(value)
    box.blockSignals(False)
