"""The finite difference and PyTorch's answer, under the derivative that they confirm."""

from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from simulator.analysis.inspector.arithmetic import DerivativeClaim
from simulator.analysis.inspector.evidence import DerivativeCheck, Evidence
from simulator.analysis.inspector.rounding import written
from simulator.model.torch_process import torch_process
from simulator.training.snapshot import Snapshot
from widgets.controls import Caption, label, plain_tip, row
from widgets.controls.theme import restyle
from widgets.session.jobs import explain
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session


class Witnesses(QWidget):
    _answered = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.terse = False  # there is no room for the numbers
        self.difference, self.autograd = label(role="small"), Caption()
        self._asked: tuple[Snapshot, DerivativeClaim, bool, bool] | None = None
        self._latest_job = LatestJob(session, self)
        self._pending: tuple[DerivativeCheck, Future[Any]] | None = None
        self._answered.connect(self._hear_autograd, Qt.ConnectionType.QueuedConnection)
        self.setLayout(row(self.difference, self.autograd, spacing=16))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str) -> None:
        """Drop whatever was being asked, and show a remark."""
        self._latest_job.cancel()
        if self._pending:
            self._pending[1].cancel()
        self._asked = self._pending = None
        self.difference.hide()
        self.autograd.setText(text)
        self.setToolTip("")
        restyle(self.autograd, "role", "small")

    def ask(self, snapshot: Snapshot, claim: DerivativeClaim, may_start_pytorch: bool) -> None:
        asked = (snapshot, claim, may_start_pytorch or torch_process.started, self.terse)
        if asked != self._asked:
            self.say("Checking…")
            self._asked = asked
            heard = partial(self._hear_difference, asked[2])
            self._latest_job.start(lambda _: DerivativeCheck(snapshot.trace, claim), heard)

    def _hear_difference(self, with_pytorch: bool, hearing: DerivativeCheck) -> None:
        self._state(self.difference, "finite difference", hearing.difference)
        self.difference.show()
        if not with_pytorch:
            self.autograd.setText("Click any weight or unit.")
            return
        self.autograd.setText("Asking PyTorch…")
        future = torch_process.submit(*hearing.question)
        self._pending = hearing, future
        future.add_done_callback(self._answered.emit)

    def _hear_autograd(self, future: Future[Any]) -> None:
        if not self._pending or future is not self._pending[1] or self._session.closed or future.cancelled():
            return
        if error := future.exception():
            self.autograd.setText(explain(error).partition(". ")[0])
            self.setToolTip(plain_tip(explain(error)))
            return
        witness = "PyTorch" if self.terse else "PyTorch autograd"
        self._state(self.autograd, witness, self._pending[0].compare(future.result()))

    def _state(self, where: QLabel, witness: str, evidence: Evidence) -> None:
        value = f" {written(evidence.value)}"
        text, role = {
            "agrees": (f"✓ {witness}{value * (not self.terse)}", "good"),
            "differs": (f"✗ {witness}{value}", "bad"),
            "kink": (f"on a kink: no {witness}", "small"),
            "too small": (f"too small for a {witness}", "small"),
        }[evidence.verdict]
        where.setText(text)
        restyle(where, "role", role)
