"""A line in which the user types a sequence, which goes through the network as it is typed."""

from dataclasses import dataclass

from simulator.analysis.sequences.answering import SequenceAnswer, answer_for
from simulator.analysis.sequences.typed import TypedSequence, as_typed, read_typed, sequence_of, step_noun
from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.wording import counted, short_number
from simulator.model.model import Model
from widgets.controls import Button, Caption, column, row
from widgets.controls.forms import entry
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits
from widgets.features.sequences.answer_bars import AnswerBars
from widgets.features.sequences.prompt import Prompt
from widgets.features.sequences.window_plot import WindowPlot
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_QUOTED_CHARACTERS, _QUOTED_WORDS = 14, 3  # of a prompt's end
_LINE_PADDING = 24  # pixels
_MOST_SPELLED = 12  # steps of an answer in the heading


@dataclass(frozen=True, slots=True, eq=False)
class AnsweredText:
    """What was typed, and what the network makes of it. With nothing typed, it answers the row on show."""

    text: str
    example: str  # the row on show, as it would be typed
    probe: tuple[float, ...] | None = None  # None unless the text can be read
    answer: SequenceAnswer | None = None
    heading: str = ""
    note: str = ""
    window: Floats | None = None  # of a series, in the data's units


class TypingPanel(Panel):
    """The typed sequence, the network's answer, and how sure it is."""

    name = "typing"
    kept_in_figures = ("text",)

    def __init__(self, session: Session, prompt: Prompt) -> None:
        super().__init__(session)
        self._prompt = prompt
        self._shown: AnsweredText | None = None
        self._unsent: str | None = None  # a text that the user has typed, until it is in the diagram
        tip = "It goes through the network as you type. After Enter, the arrow keys step through it."
        self.line = entry("Your sequence", tip)
        self.copy = Button("Copy row", self._copy_row, role="pill", tip="Start from the row on show")
        self.heading = Caption("title")
        self.bars = AnswerBars()
        self.plot = WindowPlot()
        self.plot.hide()
        self.note = Caption("small")
        self.note.most_lines = 3
        self.line.textEdited.connect(self._take)
        self.line.returnPressed.connect(self._send)
        prompt.changed.connect(self.refresh)
        self.setLayout(
            column(row(self.line, self.copy), self.heading, self.note, self.bars, self.plot, spacing=4)
        )

    @property
    def text(self) -> str:
        return self._prompt.text

    @text.setter
    def text(self, text: str) -> None:
        self._prompt.set_text(text)

    def _take(self, text: str) -> None:
        self._unsent = self.text = text
        self.refresh()

    def _send(self) -> None:
        """Send the text through again, and let go of the arrow keys, so that they step through it."""
        self._take(self.line.text())
        self.line.clearFocus()

    def _copy_row(self) -> None:
        if self._shown:
            self._take(self._shown.example.replace("\n", "↵").replace("\t", "⇥"))
            self.line.setFocus()

    def prepare(self, view_state: ViewState) -> AnsweredText:
        model, text = view_state.model, self.text
        on_show = view_state.held_example or model.train
        example = as_typed(model, on_show.x[0])
        try:
            typed = read_typed(model, text, still_typing=True) if text else TypedSequence(on_show.x[0])
            answer = answer_for(view_state.snapshot, typed)
        except StudioError as error:
            return AnsweredText(text, example, note=str(error))
        if not text and view_state.selection.concealed_by:  # the user is being asked for these numbers
            return AnsweredText(text, example)
        notes = list(answer.notes)
        if answer.outputs and not answer.are_probabilities:
            notes.append("With this loss, the outputs are not probabilities.")
        window = None
        if model.dataset.is_series:
            window = model.preprocessing.inputs_in_data_units(typed.x)
            notes.append(f"The last value was {short_number(window[-1], digits=6)}.")
        heading = _heading(model, typed, answer, "" if text else f"Row {on_show.rows[0] + 1}")
        probe = tuple(typed.x.tolist()) if text else None
        return AnsweredText(text, example, probe, answer, heading, " ".join(notes), window)

    def draw(self, view_state: ViewState, prepared: AnsweredText) -> None:
        self._shown = prepared
        if prepared.text == self._unsent:
            self._unsent = None
            selection = self.session.selection
            if prepared.probe or selection.probe:
                self.session.follow(selection.row, prepared.probe)
        sequence, noun = sequence_of(view_state.model), step_noun(view_state.model)
        wanted = f"some {noun}s" if sequence.predicts_symbols else counted(sequence.length, noun)
        among = f" from {''.join(sequence.labels)}" if noun == "letter" else ""
        room = self.line.width() - theme.px(_LINE_PADDING)
        wordings = (f"Type {wanted}{among}", f"Type {wanted}", "Type here")
        self.line.setPlaceholderText(first_that_fits(self.line.fontMetrics(), room, *wordings))
        if self.line.text() != self.text:
            self.line.setText(self.text)
        self.heading.setText(prepared.heading)
        self.heading.setVisible(bool(prepared.heading))
        self.note.setText(prepared.note)
        self.note.setVisible(bool(prepared.note))
        self.bars.show_answer(prepared.answer, sequence.each_step and not sequence.predicts_symbols)
        if prepared.answer and prepared.window is not None:
            self.plot.show_window(prepared.window, float(prepared.answer.says))
        self.bars.setVisible(prepared.window is None)
        self.plot.setVisible(prepared.window is not None)


def _heading(model: Model, typed: TypedSequence, answer: SequenceAnswer, row_name: str) -> str:
    """What the bars are of, or the answer itself. `row_name` is empty for the user's own sequence."""
    sequence = sequence_of(model)
    if sequence.predicts_symbols:
        most = _QUOTED_CHARACTERS if model.dataset.is_text else _QUOTED_WORDS
        labels = [sequence.labels[int(each)] for each in typed.x[-most:]]
        end = "".join(labels) if model.dataset.is_text else " ".join(labels)
        words = f"next after “{end}”"
    elif isinstance(answer.says, float):
        words = f"it forecasts {short_number(answer.says, digits=6)}"
    elif sequence.each_step and sequence.length > _MOST_SPELLED:
        words = "its answer at each step"
    elif row_name and sequence.length <= _MOST_SPELLED:
        words = f"{as_typed(model, typed.x)} → {answer.says}"
    else:
        words = f"it says {answer.says}"
    return f"{row_name}: {words}" if row_name else words[0].upper() + words[1:]
