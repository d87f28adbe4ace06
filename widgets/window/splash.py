"""What stands in for the panels until the first run is ready."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from widgets.controls import STRETCH, column, label, row
from widgets.controls.theme import theme
from widgets.session.session import Session


class Splash(QWidget):
    """The logo, and the progress of the job that the launch is waiting for."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._jobs = session.jobs
        logo = label()
        name = label("Backprop Studio", "figure")
        self.doing = label(role="muted")
        logo.setPixmap(theme.icon("app").pixmap(72, 72))
        for each in (logo, name, self.doing):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedWidth(320)
        self.setLayout(
            column(STRETCH, logo, name, self.doing, row(STRETCH, self.progress, STRETCH), STRETCH, spacing=12)
        )
        self._jobs.polled.connect(self._show_job)

    def _show_job(self) -> None:
        job = next((each for each in self._jobs.running if each.title), None)
        if job and self.isVisible():
            self.doing.setText(f"{job.caption}…")
            self.progress.setValue(round(1000 * job.share))
