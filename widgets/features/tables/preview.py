"""The dialog between opening a table and training on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar, QTabWidget, QWidget
from shiboken6 import isValid

from simulator.base.errors import StudioError
from simulator.base.wording import counted
from simulator.model.model import Model
from simulator.model.table_choices import TableChoices, target_setting
from simulator.run import Run
from simulator.settings.sources import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, Task
from widgets.controls import STRETCH, Button, Caption, Choice, column, holder, label, plain_tip, row
from widgets.controls.forms import Dialog, scrolled
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.features.tables.encodings import encoding_choice
from widgets.features.tables.views import ANOTHER_TARGET, ColumnsView, RowsView
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session

if TYPE_CHECKING:
    from simulator.data.tables import ParsedTable, Table

MOST_NOTES = 40
_AUTOMATIC = ("automatic", None)


class TablePreview(Dialog):
    """Shows how a table is read, lets the user change that, and starts a run on it.

    The file is parsed again only when a choice changes how it is read.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        path: Path,
        may_replace: Callable[[], bool],
        opened: Callable[[], object],
        as_text: Callable[[], object],
        earlier: Model | None = None,
    ) -> None:
        """`may_replace` asks whether the present run may go, and `opened` is called once it has.

        `as_text` opens the file as a text instead.
        `earlier` is the model of this table that is open now: its choices and settings are kept.
        """
        super().__init__(parent, "Table")
        self._session = session
        self.path = path
        self._may_replace = may_replace
        self._earlier = earlier
        self._opened = opened
        self._as_text = as_text
        self.choices = TableChoices.of(earlier.experiment.data) if earlier else TableChoices()
        self.table: Table | None = None
        self._parsed: ParsedTable | None = None
        self._latest_job = LatestJob(session, self)
        self._make_choosers()
        self._make_page()
        session.jobs.polled.connect(self._show_progress)
        self._parse(self.choices)

    def _make_choosers(self) -> None:
        self.target = Choice(
            "The column to predict. For several, click a column's role below and add it as a target",
            on_choice=self._choose_target,
        )
        self.task = Choice(
            "Classes, numbers, groups found without a target, the inputs themselves, or a series' next value",
            [(task, task) for task in get_args(Task) if task != "text"],
            lambda task: self._interpret(self.choices.with_task(task, self.table)),
        )
        self.positive = Choice(
            "The class whose target is 1, and whose probability the output gives",
            on_choice=lambda name: self._interpret(replace(self.choices, positive=name)),
        )
        self.missing = QLineEdit(placeholderText="automatic")
        self.missing.setToolTip('Numbers that stand for a missing value, such as "-999, -99", or "none"')
        self.missing.setFixedWidth(theme.px(120))
        self.missing.editingFinished.connect(self._choose_missing)
        self.sheet = Choice("The workbook's sheet", on_choice=partial(self._read_with, "sheet"))
        self.header = Choice(
            "Whether the first row names the columns",
            [_AUTOMATIC, ("first row", True), ("none", False)],
            partial(self._read_with, "header"),
        )
        self.decimal = Choice(
            "The mark before fractions",
            [_AUTOMATIC, ("point: 1.5", "."), ("comma: 1,5", ",")],
            partial(self._read_with, "decimal"),
        )
        self.encoding = encoding_choice(self.choices.encoding, partial(self._read_with, "encoding"))

    def _make_page(self) -> None:
        def field(title: str, control: QWidget, letters: int = 0) -> QWidget:
            if isinstance(control, Choice):
                control.ask_for_little_width()
                control.setMinimumContentsLength(letters)
            control.setAccessibleName(title)
            return holder(column(label(title, "small"), control, spacing=2))

        self._positive_field = field("Positive class", self.positive, 8)
        self._sheet_field = field("Sheet", self.sheet, 12)
        self._encoding_field = field("Encoding", self.encoding, 10)
        choosers = row(
            field("Target", self.target, 16),
            field("Task", self.task, 9),
            self._positive_field,
            STRETCH,
            field("Missing codes", self.missing),
            self._sheet_field,
            self._encoding_field,
            field("Header", self.header, 6),
            field("Decimal mark", self.decimal, 7),
            spacing=10,
        )
        name = Caption("figure")
        self.reading = Caption("muted")
        name.setText(self.path.name)
        self.columns = ColumnsView()
        self.rows = RowsView()
        self.columns.role_chosen.connect(self._choose_role)
        self.tabs = QTabWidget()
        accept_only_turns(self.tabs.tabBar())
        self.tabs.addTab(self.columns, "Columns")
        self.tabs.addTab(self.rows, "First rows")
        self.problem = label(role="bad", wrap=True)
        self.summary = label(wrap=True)
        self.notes = label(role="small", wrap=True)
        self.notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._notes_area = scrolled(column(self.notes))
        self._notes_area.setFixedHeight(theme.px(64))
        self.leak = label(role="bad", wrap=True)
        self.leave_out = Button("Leave out", self._leave_out_leak)
        leak_row = row(self.leak, self.leave_out, spacing=10)
        leak_row.setStretchFactor(self.leak, 1)
        self._leak_area = holder(leak_row)
        self.progress = QProgressBar(maximum=0)
        self.progress.setAccessibleName("Reading the table")
        self.cancel = Button("Cancel", self.reject, tip="Keep the present run")
        self.use = Button("Use this table", self._use, role="primary", tip="Start a run on this table")
        self.use.setDefault(True)
        self.text = Button("Read as a text", self._read_as_text, tip="Predict its next character")
        buttons = row(self.text, self.progress, STRETCH, self.cancel, self.use)
        buttons.setStretchFactor(self.progress, 2)
        heading = column(name, self.reading, spacing=2)
        layout = column(
            heading,
            choosers,
            self.problem,
            self.tabs,
            self.summary,
            self._leak_area,
            self._notes_area,
            buttons,
            spacing=10,
        )
        layout.setStretchFactor(self.tabs, 1)
        self.lay_out(layout, (1140, 640))
        self.columns.setFocus()

    # What the user chooses

    def _read_with(self, key: str, value: Any) -> None:
        """Parse again with one reading option changed."""
        kept = self.choices if key == "decimal" else self.choices.without_column_choices()
        if value != getattr(self.choices, key):
            self._parse(replace(kept, **{key: value}))

    def _read_as_text(self) -> None:
        self.reject()
        self._as_text()

    def _choose_target(self, target: str | tuple[str, ...] | None) -> None:
        self._interpret(self.choices.with_target(target, self.table))

    def _choose_missing(self) -> None:
        if not self.missing.isModified():
            return
        self.missing.setModified(False)
        try:
            self._interpret(self.choices.with_missing(self.missing.text()))
        except StudioError as error:
            self._show(str(error))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter after typing missing codes shows their effect, and does not also accept the table."""
        if not (self.missing.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def _leave_out_leak(self) -> None:
        if self.table and self.table.leak:
            self._choose_role(list(self.table.leak.inputs), "ignored")

    def _choose_role(self, names: list[str], role: Any) -> None:
        if role == "target":
            self._choose_target(tuple(names))
        elif self.table is None or self._latest_job.running:
            return
        elif role == ANOTHER_TARGET:
            self._interpret(self.choices.with_more_targets(names, self.table))
        else:
            self._interpret(self.choices.with_role(names, role, self.table))

    # The three stages, each off the GUI thread

    def _parse(self, choices: TableChoices) -> None:
        def parse(job: Job) -> "ParsedTable":
            self.wait_until_painted()
            return choices.parse(path, job.progress)

        def parsed(result: "ParsedTable") -> None:
            self._parsed = result
            self._interpret(choices)

        path = self.path
        self.choices = choices
        self._parsed = None
        self.table = None
        self._start(parse, parsed)

    def _interpret(self, choices: TableChoices) -> None:
        """Give the columns their roles. Choices that cannot be followed leave the last ones in force."""

        def interpreted(table: "Table") -> None:
            self.choices = choices.spelt_as_in(table)
            self.table = table

        if parsed := self._parsed:
            self._start(lambda job: choices.interpret(parsed), interpreted)

    def _use(self) -> None:
        """Open a run on the table, or move the present one to it if that keeps its weights, and close."""

        def built(model: Model) -> None:
            self._session.open(lambda progress: Run(model), f"Open {path.name}", self._opened)
            self.accept()

        choices, path, table, earlier = self.choices, self.path, self.table, self._earlier
        present = self._session.view_state
        if table and present and present.model.experiment.data.keep_weights:
            self._session.change(choices.changes(path, table, present.model.experiment), f"Open {path.name}")
            self.accept()
            return
        # The question runs an event loop of its own, in which this dialog may be closed and deleted.
        if table and self._may_replace() and isValid(self):
            self._start(lambda job: choices.model(path, table, earlier), built)
            self._show()

    def _start(self, work: Callable[[Job], Any], then: Callable[[Any], None]) -> None:
        """Run `work` off the GUI thread, in place of any that is running, and pass its result to `then`."""

        def done(result: Any) -> None:
            then(result)
            self._show()

        self._latest_job.start(work, done, failed=self._show)
        self.use.setEnabled(False)
        if self._parsed is None:
            self._show()

    def done(self, result: int) -> None:
        self._latest_job.cancel()
        super().done(result)

    # What is shown

    def _show_progress(self) -> None:
        share = self._latest_job.share
        self.progress.setMaximum(1000 if share else 0)  # with no share to tell, it only shows that it is busy
        self.progress.setValue(round(1000 * share))

    def _show(self, problem: str = "") -> None:
        """Bring every control into line with the table and the choices."""
        table, parsed, choices = self.table, self._parsed, self.choices
        self.problem.setText(problem.replace("`", ""))
        self.problem.setVisible(bool(problem))
        self.progress.setVisible(self._latest_job.running)
        self.use.setEnabled(table is not None and not self._latest_job.running)
        for control in (self.target, self.task, self.missing):
            control.setEnabled(parsed is not None)
        names = [each.name for each in parsed.columns] if parsed else []
        self._show_targets(table.targets if table else (), names)
        self.task.show_value(table.task if table else choices.task)
        self._show_positive(table.two_classes if table else ())
        self._show_missing(choices.missing)
        workbook = bool(parsed.origin.sheets) if parsed else self.path.suffix.lower() in WORKBOOK_SUFFIXES
        self.text.setVisible(self.path.suffix.lower() in TEXT_SUFFIXES)
        self._sheet_field.setVisible(workbook)
        self._encoding_field.setVisible(not workbook)
        if parsed:
            self.sheet.offer([(name, name) for name in parsed.origin.sheets])
            self.reading.setText(f"{parsed.rows:,} rows × {len(names):,} columns. {parsed.reading}.")
        else:
            self.reading.setText("Reading…" if self._latest_job.running else "It could not be read.")
        self.sheet.show_value(parsed.origin.sheet if parsed else choices.sheet)
        for key in ("header", "decimal", "encoding"):
            getattr(self, key).show_value(getattr(choices, key))
        self.columns.show_table(table)
        self.rows.show_table(table)
        self.summary.setText(table.summary if table else "")
        self._show_notes(table)

    def _show_targets(self, targets: tuple[str, ...], names: list[str]) -> None:
        """Offer each column, and the present choice where that is no column: several, or a one-hot block."""
        chosen = target_setting(targets)
        present = [(", ".join(targets), chosen)] if chosen and chosen not in names else []
        self.target.offer([("none", None), *present, *((name, name) for name in names)])
        self.target.show_value(chosen)

    def _show_positive(self, classes: tuple[str, ...]) -> None:
        self._positive_field.setVisible(len(classes) == 2)
        if len(classes) == 2:
            self.positive.offer([(name, name) for name in sorted(classes)])
            self.positive.show_value(classes[1])

    def _show_missing(self, codes: tuple[float, ...] | None) -> None:
        if not self.missing.isModified():
            written = ", ".join(f"{code:.15g}" for code in codes or ())
            self.missing.setText("none" if codes == () else written)

    def _show_notes(self, table: "Table | None") -> None:
        leak = table.leak if table else None
        self._leak_area.setVisible(leak is not None)
        if leak:
            self.leak.setText(leak.note)
            self.leave_out.setText(f"Leave out {counted(len(leak.inputs), 'column')}")
            self.leave_out.setToolTip(plain_tip(", ".join(leak.inputs)))
        notes = [note for note in table.remarks if not leak or note != leak.note] if table else []
        more = [f"And {len(notes) - MOST_NOTES:,} more."] if len(notes) > MOST_NOTES else []
        self.notes.setText("\n".join([*notes[:MOST_NOTES], *more]).replace("`", ""))
        self._notes_area.setVisible(bool(notes))
