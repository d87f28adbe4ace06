"""A student's report of a lesson, as a PDF: their name, each task with their answers, and the figures."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from PySide6.QtCore import QMarginsF, QSizeF
from PySide6.QtGui import QPageSize, QPdfWriter, QTextBlockFormat, QTextCursor, QTextDocument

from simulator.lessons.lesson import LessonTask, Plan
from simulator.lessons.record import TaskRecord
from widgets.controls.offscreen import start_application
from widgets.controls.pdf import pdf_of
from widgets.controls.theme import theme
from widgets.features.course.passage_writer import PassageWriter
from widgets.features.exporting.copying import image_of_png
from widgets.figures import Picture

WRITE_REPORT = f"{__name__}:report_without_window"
_TALLEST_FIGURE = 0.9  # of a page, which leaves room for the heading
_TYPE_SIZE = 13  # pixels, at 96 an inch


def report_pdf(
    plan: Plan,
    student: str,
    records: Sequence[TaskRecord],
    note: str,
    moment: str,
    figures: Sequence[Picture],
) -> bytes:
    """The report. Any `note` follows the tasks. `moment` says where the run was for its figures."""

    def paint(pdf: QPdfWriter) -> None:
        pdf.setResolution(96)
        document = QTextDocument()
        document.documentLayout().setPaintDevice(pdf)
        document.setPageSize(QSizeF(pdf.width(), pdf.height()))
        width = pdf.width() - 2 * document.documentMargin()
        scale = _TYPE_SIZE / theme.font().pixelSize()
        writer = PassageWriter(QTextCursor(document), width, 4.0, scale, paper_ink="#000000")
        writer.write_as_typed(plan.title, bold=True, larger=1.6)
        writer.write_as_typed(student, larger=1.2, gap=6)
        done = sum(record.done for record in records)
        writer.write_as_typed(f"{date.today().isoformat()}. Tasks done: {done} of {len(records)}.")
        for number, (task, record) in enumerate(zip(plan.tasks, records, strict=True), 1):
            _write_task(writer, number, task, record)
        if note:
            writer.write_as_typed(note, gap=18)
        for number, figure in enumerate(figures):
            block = QTextBlockFormat()
            if not number:
                writer.write_as_typed(f"The final figures, at {moment}", bold=True, larger=1.2)
                heading = writer.cursor.blockFormat()
                heading.setPageBreakPolicy(QTextBlockFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                writer.cursor.setBlockFormat(heading)
            writer.begin_block(block, 14)
            shrink = min(1.0, width / figure.size[0], _TALLEST_FIGURE * pdf.height() / figure.size[1])
            writer.insert_image(image_of_png(figure.png), figure.size[0] * shrink, figure.size[1] * shrink)
        document.print_(pdf)

    return pdf_of(plan.title, QPageSize(QPageSize.PageSizeId.A4), QMarginsF(20, 18, 20, 18), paint)


def report_without_window(*contents: Any) -> bytes:
    """`report_pdf`, in the drawing process. A text document connects signals, so no worker may make one."""
    start_application()
    theme.choose("light")  # which loads the fonts
    return report_pdf(*contents)


def _write_task(writer: PassageWriter, number: int, task: LessonTask, record: TaskRecord) -> None:
    state = "done" if record.done else "not done"
    writer.write_as_typed(f"{number}. {task.title} ({task.kind_in_words}): {state}", bold=True, gap=18)
    writer.write(task.text)
    for count, given in enumerate(record.attempts, 1):
        late = ", given after the experiment" if given.after_experiment else ""
        writer.write_as_typed(f"Attempt {count}: {given.text} ({'right' if given.right else 'wrong'}{late})")
    if record.committed:
        writer.write_as_typed(f"Predicted: {record.committed.text} (the experiment has not run yet)")
    elif task.check.answer is not None and not record.attempts:
        writer.write_as_typed("No answer is recorded.")
    if record.done and task.result:
        writer.write(f"*The lesson's result:* {task.result}")
