"""The finite difference and PyTorch's answer, under the derivative that they confirm."""

from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QSizePolicy, QWidget

from simulator.analysis.inspector.arithmetic import DerivativeClaim
from simulator.analysis.inspector.derivative_check import CheckResult, DerivativeCheck
from simulator.analysis.inspector.rounding import written
from simulator.model.torch_process import torch_process
from simulator.training.snapshot import Snapshot
from widgets.controls import Caption, label, plain_tip, row
from widgets.controls.theme import restyle, theme
from widgets.session.jobs import explain
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session

NARROW = 220  # pixels
SPACING = 16  # pixels


class Witnesses(QWidget):
    """Shows two independent checks of a derivative: a finite difference, then PyTorch's autograd."""

    _answered = Signal(object)  # carries PyTorch's Future to the GUI thread

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._terse = False
        self._pytorch = ""  # what its check is called
        self.quantity = label(role="small")  # what the numbers are, where that is not the derivative itself
        self.difference = label(role="small")
        self.autograd = Caption()
        self._asked: tuple[Snapshot, DerivativeClaim, bool, bool] | None = None
        self._latest_job = LatestJob(session, self)
        self._pending: tuple[DerivativeCheck, Future[Any]] | None = None
        self._answered.connect(self._show_autograd, Qt.ConnectionType.QueuedConnection)
        self._line = row(self.quantity, self.difference, self.autograd, spacing=SPACING)
        self.setLayout(self._line)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Put the checks one below the other where they have no room side by side."""
        narrow = self.width() < theme.px(NARROW)
        self._line.setDirection(
            QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight
        )
        self._line.setSpacing(0 if narrow else SPACING)

    def say(self, text: str) -> None:
        """Drop whatever was being asked, and show a remark."""
        self._latest_job.cancel()
        if self._pending:
            self._pending[1].cancel()
        self._asked = self._pending = None
        self.quantity.hide()
        self.difference.hide()
        self.autograd.setText(text)
        self.setToolTip("")
        restyle(self.autograd, "role", "small")

    def ask(self, snapshot: Snapshot, claim: DerivativeClaim, may_start_pytorch: bool, room: int) -> None:
        """Check a claim in the background, if it is new. Numbers that agree show only if they fit `room`."""
        value = written(claim.value)
        quantity = f"−{claim.negative_of}:" if claim.negative_of else ""
        self._pytorch = "PyTorch" if quantity else "PyTorch autograd"  # shorter, to leave room for the label
        in_full = f"{quantity}✓ finite difference {value}✓ {self._pytorch} {value}"
        gaps = 2 * SPACING if quantity else SPACING
        terse = self._terse = QFontMetrics(theme.font()).horizontalAdvance(in_full) + gaps > room
        with_pytorch = may_start_pytorch or torch_process.started
        asked = (snapshot, claim, with_pytorch, terse)
        if asked != self._asked:
            self.say("Checking…")
            self._asked = asked
            self.quantity.setText(quantity)
            done = partial(self._show_difference, with_pytorch)
            self._latest_job.start(lambda job: DerivativeCheck(snapshot.trace, claim, job.progress), done)

    def _show_difference(self, with_pytorch: bool, check: DerivativeCheck) -> None:
        self._show_result(self.difference, "finite difference", check.difference)
        self.difference.show()
        if not with_pytorch:
            self.autograd.setText("Click any weight or unit.")
            return
        self.autograd.setText("Asking PyTorch…")
        future = torch_process.submit(*check.autograd_call)
        self._pending = check, future
        future.add_done_callback(self._answered.emit)

    def _show_autograd(self, future: Future[Any]) -> None:
        if not self._pending or future is not self._pending[1] or self._session.closed or future.cancelled():
            return
        if error := future.exception():
            self.autograd.setText(explain(error).partition(". ")[0])
            self.setToolTip(plain_tip(explain(error)))
            return
        method = "PyTorch" if self._terse else self._pytorch
        self._show_result(self.autograd, method, self._pending[0].compare(future.result()))

    def _show_result(self, target: QLabel, method: str, result: CheckResult) -> None:
        value = f" {written(result.value)}"
        text, role = {
            "agrees": (f"✓ {method}" if self._terse else f"✓ {method}{value}", "good"),
            "differs": (f"✗ {method}{value}", "bad"),
            "kink": (f"on a kink: no {method}", "small"),
            "too small": (f"too small for a {method}", "small"),
        }[result.verdict]
        target.setText(text)
        if self.quantity.text() and text.endswith(value):
            self.quantity.show()
        restyle(target, "role", role)
