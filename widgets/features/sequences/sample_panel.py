"""A text that the network writes afresh as it learns."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QSlider, QWidget

from simulator.analysis.sequences.sampling import sample_text, usual_prompt
from simulator.analysis.sequences.typed import as_typed, read_typed
from simulator.base.errors import StudioError
from simulator.layers.input_spec import visible_symbol
from widgets.controls import Button, column, label, plain_tip, row
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.controls.wrapping import wrapped
from widgets.features.sequences.prompt import Prompt
from widgets.features.sequences.trailing_job import TrailingJob
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

CHARACTERS, WORDS = 400, 80  # in a sample
_NOTCHES = 10  # of the slider, for each 1 of temperature
_USUAL_TEMPERATURE, _HOTTEST = 0.8, 2
_TIP = "Low takes the likeliest each time. 1 draws from the network's own probabilities. High is wilder."


class SampleText(QWidget):
    """A prompt in violet, and what follows it in ink: as many whole lines as have room."""

    def __init__(self) -> None:
        super().__init__()
        self.prompt = self.sample = ""
        self.setAccessibleName("The sample")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_sample(self, prompt: str, sample: str) -> None:
        self.prompt, self.sample = prompt, sample
        self.setAccessibleDescription(prompt + sample)
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.px(120), theme.px(36))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font("body"))
            metrics = painter.fontMetrics()
            pitch = metrics.height() + theme.px(2)
            lines = wrapped(_on_one_line(self.prompt + self.sample), metrics, self.width())
            of_prompt = len(_on_one_line(self.prompt).replace(" ", ""))  # wrapping drops spaces
            for number, line in enumerate(lines[: self.height() // pitch]):
                marks = [at for at, each in enumerate(line) if each != " "]
                cut = marks[of_prompt] if of_prompt < len(marks) else len(line)
                of_prompt = max(0, of_prompt - len(marks))
                baseline = number * pitch + metrics.ascent()
                painter.setPen(theme.colours.violet)
                painter.drawText(0, baseline, line[:cut])
                painter.setPen(theme.colours.ink)
                painter.drawText(metrics.horizontalAdvance(line[:cut]), baseline, line[cut:])


def _on_one_line(text: str) -> str:
    """With a sign for each new line and unseen character, or a few of them would fill the card."""
    return "".join(each if each.isprintable() else visible_symbol(each) for each in text)


class SamplePanel(Panel):
    """What the network writes after the typed prompt, at a temperature."""

    name = "sample"
    interval = 0.5  # long enough to read a little
    kept_in_figures = ("temperature", "prompt_text")

    def __init__(self, session: Session, prompt: Prompt) -> None:
        super().__init__(session)
        self._prompt = prompt
        self._job = TrailingJob(session, self)
        self.text = SampleText()
        self.reading = label(role="small")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_HOTTEST * _NOTCHES)
        self.slider.setPageStep(2)
        self.temperature = _USUAL_TEMPERATURE
        self.slider.setAccessibleName("Temperature")
        self.slider.setToolTip(plain_tip(_TIP))
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        accept_only_turns(self.slider)
        self.copy = Button("Copy", self._copy, role="pill", tip="Copy the whole sample")
        self.slider.valueChanged.connect(self.refresh)
        prompt.changed.connect(self.refresh)
        self.setLayout(column(self.text, row(self.reading, self.slider, self.copy, spacing=10), spacing=2))

    @property
    def temperature(self) -> float:
        return self.slider.value() / _NOTCHES

    @temperature.setter
    def temperature(self, temperature: float) -> None:
        self.slider.setValue(round(temperature * _NOTCHES))

    @property
    def prompt_text(self) -> str:
        return self._prompt.text

    @prompt_text.setter
    def prompt_text(self, text: str) -> None:
        self._prompt.set_text(text)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.text.prompt + self.text.sample)

    def prepare(self, view_state: ViewState) -> str:
        """The prompt as the network reads it. The panel that it is typed in says why one cannot be read."""
        model = view_state.model
        try:
            return as_typed(model, read_typed(model, self.prompt_text, still_typing=True).x)
        except StudioError:
            return usual_prompt(model)

    def draw(self, view_state: ViewState, prompt: str) -> None:
        snapshot, temperature = view_state.snapshot, self.temperature
        length, gap = (CHARACTERS, "") if view_state.model.dataset.is_text else (WORDS, " ")
        self.reading.setText(f"temperature {temperature:.1f}")
        self._job.follow(
            view_state,
            (prompt, temperature),
            lambda job: sample_text(snapshot, prompt, length, temperature, progress=job.progress),
            lambda sample: self.text.show_sample(prompt + gap, sample),
            lambda reason: self.text.show_sample("", reason),
        )

    def release(self) -> None:
        self._job.cancel()
        self.text.show_sample("", "")
