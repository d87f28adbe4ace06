"""The dialog between opening or pasting a text and learning to predict its next character."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget
from shiboken6 import isValid

from simulator.model.descriptions import data_summary
from simulator.model.model import Model
from simulator.model.text_choices import TextChoices
from simulator.run import Run
from simulator.settings.sources import TEXT_SUFFIXES
from widgets.controls import STRETCH, Button, Caption, column, holder, label, row
from widgets.controls.forms import Dialog
from widgets.features.tables.encodings import encoding_choice
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.window.file_dialogs import file_to_open

SHOWN_CHARACTERS = 5_000  # of a file


class TextPreview(Dialog):
    """Takes a typed text or shows a file's, says what windows it makes, and starts a run on it."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        choices: TextChoices,
        may_replace: Callable[[], bool],
        opened: Callable[[Path], object],
        as_table: Callable[[TextChoices], object],
        earlier: Model | None = None,
    ) -> None:
        """`may_replace` asks whether the present run may go, and `opened` is told of a file that replaced it.

        `earlier` is the model of this text that is open now: its settings are kept.
        """
        super().__init__(parent, "Text")
        self._session = session
        self.choices = choices
        self._may_replace = may_replace
        self._opened = opened
        self._as_table = as_table
        self._earlier = earlier
        self._model: Model | None = None
        self._latest_job = LatestJob(session, self)
        self._make_page()
        self.box.setPlainText(choices.text)
        self.box.textChanged.connect(self._type)
        self._read(choices)

    def _make_page(self) -> None:
        self.heading = Caption("figure")
        self.purpose = label(role="muted", wrap=True)
        self.encoding = encoding_choice(
            self.choices.encoding, lambda name: self._read(TextChoices(self.choices.path, encoding=name))
        )
        self.encoding.setAccessibleName("Encoding")
        self._encoding_field = holder(column(label("Encoding", "small"), self.encoding, spacing=2))
        self.box = QPlainTextEdit(placeholderText="Type or paste a text. A few pages or more work best.")
        self.box.setAccessibleName("The text")
        self.box.setTabChangesFocus(True)
        self.problem = label(role="bad", wrap=True)
        self.summary = label(wrap=True)
        self.open_file = Button("Open a file…", self._choose_file, tip="Take the text from a file")
        self.type_in = Button("Type a text", self._start_typing, tip="Type or paste a text instead")
        self.table = Button("Read as a table", self._read_as_table, tip="If these are rows and columns")
        self.cancel = Button("Cancel", self.reject, tip="Keep the present run")
        self.use = Button("Use this text", self._use, role="primary", tip="Start a run on this text")
        self.use.setDefault(True)
        top = row(column(self.heading, self.purpose, spacing=2), self._encoding_field, spacing=10)
        top.setStretch(0, 1)
        buttons = row(self.open_file, self.type_in, self.table, STRETCH, self.cancel, self.use)
        layout = column(top, self.box, self.problem, self.summary, buttons, spacing=10)
        layout.setStretchFactor(self.box, 1)
        self.lay_out(layout, (720, 480))
        self.box.setFocus()

    def _type(self) -> None:
        if self.choices.path is None:
            self._read(TextChoices(text=self.box.toPlainText()))

    def _start_typing(self) -> None:
        self._earlier = None
        self.box.clear()
        self._read(TextChoices())
        self.box.setFocus()

    def _choose_file(self) -> None:
        path = file_to_open(self, "Open a text", {"Texts": TEXT_SUFFIXES})
        if path and isValid(self):
            self._earlier = None
            self._read(TextChoices(path.resolve()))

    def _read_as_table(self) -> None:
        self.reject()
        self._as_table(self.choices)

    def _read(self, choices: TextChoices) -> None:
        """Make the model off the GUI thread. A file's text comes first, so it shows even if it is refused."""

        def read_file(job: Job) -> str:
            self.wait_until_painted()
            return choices.whole_text()

        def show_text(text: str) -> None:
            self.box.setPlainText(text[:SHOWN_CHARACTERS])
            if len(text) > SHOWN_CHARACTERS:
                self.purpose.setText(f"{purpose} The first {SHOWN_CHARACTERS:,} are shown.")
            build()

        def build() -> None:
            self._latest_job.start(lambda job: choices.model(earlier), self._show, failed=self._refuse)

        earlier = self._earlier
        purpose = "The network learns to predict each character from those before it."
        self.choices = choices
        self.heading.setText(choices.path.name if choices.path else "Your own text")
        self.purpose.setText(purpose)
        self.encoding.show_value(choices.encoding)
        self._encoding_field.setVisible(choices.path is not None)
        self.type_in.setVisible(choices.path is not None)
        self.box.setReadOnly(choices.path is not None)
        self.table.setVisible(bool(choices.path or choices.text))
        self.use.setEnabled(False)
        self._latest_job.cancel()
        if choices.path:
            self.box.clear()
            self._show(None)
            self._latest_job.start(read_file, show_text, failed=self._refuse)
        elif choices.text:
            build()
        else:
            self._show(None)

    def _show(self, model: Model | None, problem: str = "") -> None:
        self._model = model
        self.summary.setText(data_summary(model) if model else "")
        self.summary.setVisible(model is not None)
        self.problem.setText(problem.replace("`", ""))
        self.problem.setVisible(bool(problem))
        self.use.setEnabled(model is not None)

    def _refuse(self, problem: str) -> None:
        self._show(None, problem)

    def _use(self) -> None:
        model, path, opened = self._model, self.choices.path, self._opened
        # The question runs an event loop of its own, in which this dialog may be closed and deleted.
        if model and self._may_replace() and isValid(self):
            title = f"Open {path.name if path else 'a text'}"
            self._session.open(lambda progress: Run(model), title, lambda: path and opened(path))
            self.accept()

    def done(self, result: int) -> None:
        self._latest_job.cancel()
        super().done(result)
