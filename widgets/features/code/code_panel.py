"""The network as plain NumPy, with the step's lines lit and each variable's values under the pointer."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QToolTip

from simulator.export.numpy_code.listing import CodeLine, Listing
from simulator.export.numpy_code.script import whole_script
from simulator.export.numpy_code.training import ending_at, training_code
from simulator.export.numpy_code.values import VariableView, view_of
from simulator.export.repeating import Repetition
from simulator.training.snapshot import Snapshot
from widgets.controls import Button, column, label
from widgets.controls.theme import theme
from widgets.features.code.code_view import CodeView
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

TIP_MILLISECONDS = 3_600_000  # it stays for as long as the pointer does


@dataclass(frozen=True, slots=True)
class CodeFrame:
    """What one frame of the panel shows."""

    lines: list[CodeLine]
    pointed: str  # the name under the pointer
    tip: str  # about it, in HTML; empty unless it is a variable


class CodePanel(Panel):
    """The forward pass, the hand-written backward pass and the update, as a tutorial would write them."""

    name = "code"
    interval = 0.25
    wants_room = True

    def __init__(self, session: Session, save: Callable[[], object]) -> None:
        super().__init__(session)
        self._pointed = ""
        self._just_pointed = False
        self._written: tuple[tuple[object, ...], Listing] | None = None  # after what it depends on
        self.view = CodeView()
        self.view.viewport().setToolTipDuration(TIP_MILLISECONDS)
        self.view.pointed.connect(self._point_at)
        self.copy = Button("Copy", self._copy, role="pill", tip="The whole script, with its data and weights")
        self.save = Button("Save…", save, role="pill", tip="As a script that needs only NumPy")
        self.corner.addWidget(self.copy)
        self.corner.addWidget(self.save)
        hint = label(
            "Step to light each line. Point at a variable for its shape and values.", "small", wrap=True
        )
        self.setLayout(column(self.view, hint))

    def prepare(self, view_state: ViewState) -> CodeFrame:
        snapshot, name = view_state.snapshot, self._pointed
        code = self._code_of(snapshot)
        if name not in code.variables:
            return CodeFrame(code.lines, name, "")
        variable = code.variables[name]
        turns = (line.turn_at(snapshot.place) for line in code.loop if line.counter == variable.counter)
        view = view_of(variable, snapshot.trace, view_state.slot, next(filter(None, turns), 0))
        return CodeFrame(code.lines, name, _tip(name, variable.meaning, view))

    def _code_of(self, snapshot: Snapshot) -> Listing:
        asked, last_epoch = (snapshot.model, snapshot.notation), Repetition(snapshot).last_epoch
        written = self._written
        if written is None or written[0] != asked:
            written = self._written = asked, training_code(*asked, last_epoch)
        return ending_at(written[1], last_epoch)

    def release(self) -> None:
        self._written = None

    def draw(self, view_state: ViewState, prepared: CodeFrame) -> None:
        place = view_state.snapshot.place
        self.view.show_lines([line.text_at(place) for line in prepared.lines])
        self.view.light([number for number, line in enumerate(prepared.lines) if line.runs_at(place)])
        if prepared.pointed == self._pointed:  # or else the pointer has moved on, and another frame is due
            self._show_tip(prepared.tip)

    def _show_tip(self, tip: str) -> None:
        """Keep the tip up to date, and open it at once when the pointer has just come to a variable."""
        viewport = self.view.viewport()
        viewport.setToolTip(tip)
        if self._just_pointed:
            QToolTip.showText(self.view.pointer, tip, viewport, msecShowTime=TIP_MILLISECONDS)
        self._just_pointed = False

    def _point_at(self, name: str) -> None:
        self._pointed = name
        self._just_pointed = True
        self.refresh()

    def _copy(self) -> None:
        def put(script: str) -> None:
            QGuiApplication.clipboard().setText(script)
            self.session.notify("Copied the code as a script, with its data and starting weights.")

        if view_state := self.session.view_state:
            self.session.jobs.start(lambda job: whole_script(view_state.snapshot), put)


def _tip(name: str, meaning: str, view: VariableView) -> str:
    """A variable's name, shape, meaning and tables, as HTML that never wraps."""
    shape = f"shape {view.shape}" if view.shape else "one number"
    muted = f'style="color: {theme.colours.muted}; white-space: pre"'
    parts = [
        f'<div style="white-space: pre"><b>{name}</b>   {shape}</div><div {muted}>{escape(meaning)}</div>'
    ]
    for caption, rows in view.tables.items():
        if caption:
            parts.append(f"<div {muted}>{caption}</div>")
        cells = (
            "".join(f'<td align="right" style="padding: 1px 5px"><nobr>{cell}</nobr></td>' for cell in row)
            for row in rows
        )
        parts.append(f'<table cellspacing="0">{"".join(f"<tr>{row}</tr>" for row in cells)}</table>')
    return "".join(parts)
