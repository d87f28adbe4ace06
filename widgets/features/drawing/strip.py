"""The drawing tools of one plot: a single button in a spare corner, until it is pressed."""

from functools import partial

from pyqtgraph.graphicsItems.ScatterPlotItem import renderSymbol
from PySide6.QtCore import QEvent, QLocale, Qt, QTimer
from PySide6.QtGui import QDoubleValidator, QIcon, QPixmap
from PySide6.QtWidgets import QLayout, QWidget

from simulator.analysis.drawing import Tool
from widgets.controls import Button, Choice, row
from widgets.controls.forms import entry
from widgets.controls.theme import theme
from widgets.features.drawing.toolbox import TOOLS, Toolbox
from widgets.plots.plot import Plot, pen
from widgets.plots.points import SHAPES, brush


class ToolStrip(QWidget):
    """The row of drawing buttons along a plot's bottom edge. Closed, it is just the Draw button."""

    def __init__(self, plot: Plot, toolbox: Toolbox) -> None:
        super().__init__(plot)
        self._plot = plot
        self._toolbox = toolbox
        self._shown: tuple[object, ...] = ()  # the classes and theme that the choosers were set up for
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.opener = Button(
            "Draw",
            partial(toolbox.toggle, self),
            role="quiet",
            icon="draw",
            tip="Add, move or erase points (D)",
        )
        self.tools = {
            tool: Button(
                "",
                partial(toolbox.pick, tool),
                role="quiet",
                icon=f"tool_{tool}",
                tip=f"{wording.text} ({wording.key})\n{wording.tip}",
                checkable=True,
            )
            for tool, wording in TOOLS.items()
        }
        self.classes = Choice("The class to draw (C)", on_choice=toolbox.choose, role="quiet")
        self.classes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.value = entry("Target", "The target of the points you draw")
        self.value.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        validator = QDoubleValidator(self.value)
        validator.setLocale(QLocale.c())
        self.value.setValidator(validator)
        self.value.textEdited.connect(self._read_typed_target)
        self.held_out = Button(
            "held out",
            lambda: toolbox.hold_out(not toolbox.held_out),
            role="quiet",
            tip="Keep the points you add out of training, to test it (H)",
            checkable=True,
        )
        self.closer = Button(
            "", partial(toolbox.pick, None), role="quiet", icon="close", tip="Stop drawing (D)"
        )
        parts = (self.opener, *self.tools.values(), self.classes, self.value, self.held_out, self.closer)
        layout = row(*parts, spacing=0)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.hide()
        toolbox.add_strip(self)

    @property
    def is_open(self) -> bool:
        return self._toolbox.open_strip is self

    def offer(self, tools: list[Tool], labelled: bool) -> None:
        """Show these tools, and the options that suit the data. `labelled` is as in `Brush`."""
        toolbox, model = self._toolbox, self._toolbox.model
        self.setVisible(bool(tools))
        if model is None:
            return
        self.opener.setVisible(not self.is_open)
        self.closer.setVisible(self.is_open)
        for tool, button in self.tools.items():
            button.setVisible(self.is_open and tool in tools)
            button.setChecked(tool == toolbox.tool)
        classes = model.dataset.classes
        self.classes.setVisible(self.is_open and toolbox.has_target and bool(classes))
        self.value.setVisible(self.is_open and toolbox.has_target and not classes)
        self.held_out.setVisible(self.is_open and labelled and toolbox.may_hold_out)
        self.held_out.setChecked(toolbox.held_out)
        shown = (classes, theme.colours, theme.scale)
        if self.is_open and shown != self._shown:
            self._shown = shown
            self.classes.offer([(name, index) for index, name in enumerate(classes)])
            for index in range(len(classes)):
                self.classes.setItemIcon(index, _marker(index))
            for chooser, widest in ((self.classes, 130), (self.value, 70)):
                chooser.setMinimumWidth(theme.px(44))
                chooser.setMaximumSize(theme.px(widest), theme.px(22))
        self.classes.show_value(toolbox.target)
        if not self.value.hasFocus():
            self.value.setText(f"{toolbox.target:g}")
        self.fit()

    def fit(self) -> None:
        """Place the strip along the plot's bottom edge. In a narrow plot, icons replace words."""
        room = self._plot.width()
        choosers = [each for each in (self.classes, self.value) if not each.isHidden()]
        taken = sum(min(each.sizeHint().width(), each.maximumWidth()) for each in choosers)
        wordy = room - taken >= theme.px(228)
        if wordy != bool(self.held_out.text()):
            self.held_out.setText("held out" if wordy else "")
            self.held_out.setIcon(QIcon())
            self.held_out.show_icon("" if wordy else "held_out")
        before_title = self._plot.x_axis.label.sceneBoundingRect().left()
        self.opener.setText("Draw" if before_title >= theme.px(58) else "")
        hint = self.sizeHint()
        self.setGeometry(0, self._plot.height() - hint.height(), min(room, hint.width()), hint.height())

    def _read_typed_target(self, text: str) -> None:
        if self.value.hasAcceptableInput():
            self._toolbox.choose(QLocale.c().toDouble(text)[0])

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide) and self._toolbox.tool:
            # Another strip may have to open, once the cards have finished rearranging.
            toolbox = self._toolbox
            QTimer.singleShot(0, toolbox, lambda: toolbox.open_visible_strip(toolbox.open_strip))
        elif event.type() == QEvent.Type.LayoutRequest:
            self.fit()
        return super().event(event)


def _marker(index: int) -> QIcon:
    """A class's symbol, as the plots draw it."""
    colour, shape = theme.class_colour(index), SHAPES[index % len(SHAPES)]
    return QIcon(QPixmap.fromImage(renderSymbol(shape, theme.px(10), pen(colour), brush(colour))))
