"""Shows the arithmetic when it is first needed."""

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from widgets.session.view_state import Selection, ViewState
from widgets.window.window import Window


class ArithmeticOpener(QObject):
    """Opens the chain-rule panel at the first step or click. Once the user closes it, it stays closed.

    Where it has to share a card with a plot, it is in front for stepping, and behind for training.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._workspace = window.workspace
        self._session = window.session
        self._opened = False  # since the run was opened
        self._inspecting = False  # since the last fast play
        self._seen: tuple[object, ...] = ()
        # Opening it moves the diagram, which must wait for the second half of a double click.
        self._after_click = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        self._after_click.timeout.connect(self._open_unless_dragging)
        for name in ("step", "step_back"):
            window.action_table[name].triggered.connect(self._open)
        self._session.shown.connect(self._follow)
        self._session.opened.connect(self._start_again)

    def _start_again(self) -> None:
        self._opened = False
        self._inspecting = False

    def _follow(self, view_state: ViewState) -> None:
        if view_state.playing_fast:
            if self._inspecting:
                self._inspecting = False
                self._workspace.put_behind("chain_rule")
        elif view_state.playing:
            self._open()
        picked = _picked(view_state.selection)
        if picked != self._seen and any(part is not None for part in picked):
            self._after_click.start()
        self._seen = picked

    def _open_unless_dragging(self) -> None:
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self._open()
        else:
            self._after_click.start()

    def _open(self) -> None:
        if self._inspecting:
            return
        was_closed = self._opened and "chain_rule" not in self._workspace.offered()
        if not was_closed:
            self._workspace.suggest_panel("chain_rule")
        self._opened = self._opened or "chain_rule" in self._workspace.offered()
        self._inspecting = True


def _picked(selection: Selection) -> tuple[object, ...]:
    """The parts of a selection that have arithmetic to show."""
    rows = (selection.row, selection.unseen_row, selection.probe)
    return selection.parameter, selection.unit, selection.competitor, *rows
