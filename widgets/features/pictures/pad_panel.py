"""A pad on which the user draws a picture, which goes through the network as it is drawn."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt

from simulator.analysis.pictures.framing import Framing
from simulator.analysis.pictures.reading import PictureReading
from simulator.base.wording import percentage
from simulator.model.model import Model
from widgets.controls import STRETCH, Button, Caption, column, row
from widgets.controls.shading import Pixels
from widgets.controls.theme import theme
from widgets.controls.wrapping import widest_word
from widgets.features.pictures.pad import Drawing, DrawingPad
from widgets.features.pictures.picture_stack import PictureStack
from widgets.panel import Panel
from widgets.plots.picture import InputPicture
from widgets.session.session import Session
from widgets.session.view_state import ViewState

SEEN = "as it is seen"
RECONSTRUCTION = "reconstruction"
_PHOTOGRAPHS = "This network learns from pictures that are unlike any drawing."
_PREVIEW_HEIGHT = 110  # pixels, with its caption. It grows only in a tall card


@dataclass(frozen=True, slots=True, eq=False)
class ReadDrawing:
    """A drawing as the network takes it, and what the network makes of it."""

    strokes: Drawing
    probe: tuple[float, ...] | None  # None while the pad is empty
    pictures: dict[str, Pixels | None]  # by caption
    answer: str
    is_like_the_data: bool


class PadPanel(Panel):
    """The pad, beside the drawing as the network sees it and the network's answer."""

    name = "pad"
    interval = 0.05
    kept_in_figures = ("_strokes",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._strokes: Drawing = ()
        self._read: ReadDrawing | None = None  # on show
        self._framings: WeakKeyDictionary[Model, Framing] = WeakKeyDictionary()
        self.pad = DrawingPad()
        self.seen = PictureStack("The drawing as the network sees it", Qt.Orientation.Vertical)
        self.seen.setToolTip("Framed like the training pictures. Click to send it through again.")
        self.answer = Caption("figure", Qt.AlignmentFlag.AlignHCenter)
        self.clear = Button("Clear", self.pad.clear, role="pill", tip="Or right-click the pad")
        self.note = Caption()
        self.note.hide()
        self.pad.drawn.connect(self._take)
        self.seen.clicked.connect(self._send)
        beside = column(self.seen, self.answer, row(STRETCH, self.clear, STRETCH), spacing=4)
        beside.setStretch(0, 1)
        beside.addStretch(0)
        both = row(self.pad, beside)
        both.setStretch(0, 3)
        both.setStretch(1, 2)
        self.setLayout(column(both, self.note, spacing=2))

    def _take(self, strokes: Drawing) -> None:
        self._strokes = strokes
        self.refresh()

    def _send(self) -> None:
        if self._read and self._read.probe:
            self.session.follow(probe=self._read.probe)

    def prepare(self, view_state: ViewState) -> ReadDrawing:
        model, strokes = view_state.model, self._strokes
        if model not in self._framings:
            self._framings[model] = Framing.of(model)
        framing = self._framings[model]
        captions = (SEEN, RECONSTRUCTION) if model.dataset.autoencoder else (SEEN,)
        if not strokes:
            return ReadDrawing(strokes, None, dict.fromkeys(captions), "", framing.has_plain_paper)
        x = model.preprocessing.inputs(framing.picture(strokes).reshape(1, -1))[0]
        reading = PictureReading.of(model, view_state.snapshot.values, x, view_state.selection.output)
        pictures: dict[str, Pixels | None] = {
            caption: InputPicture.of(model, each).pixels[0]
            for caption, each in zip(captions, (x, reading.outputs), strict=False)
        }
        answer = "" if model.dataset.autoencoder else _worded(reading)
        return ReadDrawing(strokes, tuple(x.tolist()), pictures, answer, framing.has_plain_paper)

    def draw(self, view_state: ViewState, prepared: ReadDrawing) -> None:
        assert view_state.model.dataset.image_shape
        before, self._read = self._read, prepared
        if before and before.strokes is not prepared.strokes:
            if prepared.probe:
                self._send()
            elif self.session.selection.probe:
                self.session.follow()
        self.pad.show_strokes(self._strokes)
        is_sent = prepared.probe is not None and prepared.probe == self.session.selection.probe
        tallest = max(theme.px(_PREVIEW_HEIGHT), self.height() // 2)
        self.seen.setMaximumHeight(tallest * len(prepared.pictures))
        self.seen.show_pictures(view_state.model.dataset.image_shape, prepared.pictures, is_sent)
        # A class whose name is too long for the large type goes on the line below.
        fits = widest_word(prepared.answer, self.answer.fontMetrics()) <= self.seen.width()
        self.answer.setText(prepared.answer if fits else "")
        notes = [] if fits else [f"{prepared.answer}."]
        if not prepared.is_like_the_data:
            notes.append(_PHOTOGRAPHS)
        self.note.setText(" ".join(notes))
        self.answer.setVisible(not view_state.model.dataset.autoencoder)
        self.clear.setEnabled(bool(self._strokes))
        self.note.setVisible(bool(notes))


def _worded(reading: PictureReading) -> str:
    """The answer, with its probability if it has one. One that is 1 only by rounding still shows as less."""
    if reading.probability is None:
        return reading.answer
    return f"{reading.answer} · {percentage(min(reading.probability, 0.999))}"
