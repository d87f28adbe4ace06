"""What a lesson is made of. A file's `[lesson]` table is a `Plan`, and the rest is its experiment."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StrictBool

from simulator.base.errors import Progress, StudioError, ignore_progress, suggestion
from simulator.base.schema import Index, Number, Section, Size, dotted
from simulator.data.dataset import Dataset
from simulator.lessons.markup import TextLink, assignments, spans
from simulator.model.hand_set import HandSet
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.experiment import Experiment
from simulator.settings.sources import BUILT_IN, TABLE_KEYS
from simulator.training.cursor import Grain, Phase
from simulator.training.warm_up import warm_up_for

START = "start"  # the set-up that changes nothing
MOST_TASKS = 12
MOST_VALUES = 6  # in a link that compares or sweeps
Line = Annotated[str, Field(max_length=200)]
Title = Annotated[Line, Field(min_length=1)]
Choice = Annotated[str, Field(min_length=1, max_length=40)]  # it must fit on a button
Text = Annotated[str, Field(max_length=5_000)]
Changes = Annotated[dict[str, Any], AfterValidator(dotted)]
Kind = Literal["predict", "try", "see", "make"]
KINDS: dict[Kind, str] = {"predict": "Predict", "try": "Try", "see": "See", "make": "By hand"}
ByHand = Literal["weight", "network", "data"]
Stopped = Literal["diverged", "early", "breakpoint"]
Selected = Literal["row", "point", "unit", "weight", "steepest_weight", "competitor"]
# What `finished` can wait for. These are words of the file format; the window decides where each one runs.
Analysis = Literal[
    "gradient_check", "failed_gradient_check", "compare", "cross_validation", "sweep", "baselines"
]


def key_from_title(title: str) -> str:
    """What the progress of a task is stored under, unless it names a key."""
    return "-".join(re.findall(r"\w+", title.lower()))


class Reading(Section):
    """A condition on a quick measure of the run. Every entry that it covers must meet it."""

    measure: Line
    index: Index | Annotated[tuple[Index, ...], Field(min_length=1)] | None = None  # by default, every entry
    above: Number | None = None
    below: Number | None = None
    near: Number | tuple[Number, ...] | None = None  # one value for all of the entries, or one for each
    within: Size = 0.005  # of `near`


class Check(Section):
    """The conditions that tick a task, all of which must hold at once."""

    setup: Line | None = None  # the run is exactly this set-up, untouched since it began
    settings: Changes = Field(default_factory=dict)  # these have these values, whatever the others are
    above: dict[str, Number] = Field(default_factory=dict)  # metrics, "epoch" or "update": at or above
    below: dict[str, Number] = Field(default_factory=dict)
    phase: Phase | None = None
    stopped: Stopped | None = None
    selected: Selected | None = None
    panel: Line | None = None  # is in front; only the window knows the names
    finished: Analysis | None = None
    choices: Annotated[tuple[Choice, ...], Field(max_length=6)] = ()
    answer: Number | Line | None = None  # one of the choices, or a number to type
    within: Size = 0.0  # a numeric answer's tolerance; 0 for the usual one
    by_hand: ByHand | None = None  # the student has set a weight, changed the layers, or drawn on the data
    untrained: StrictBool = False  # no weight has been trained
    measures: Annotated[tuple[Reading, ...], Field(max_length=12)] = ()

    @property
    def experiment(self) -> "Check":
        """The conditions without the answer."""
        return self.model_copy(update={"choices": (), "answer": None, "within": 0.0})

    @property
    def of_the_run(self) -> "Check":
        """The conditions on the run alone. Clicks, answers and analyses do not move it."""
        return self.experiment.model_copy(update={"selected": None, "panel": None, "finished": None})


class Claim(Section):
    """Something that the text says, and how to measure it on a real run."""

    says: Title  # the very words. With no bound, they hold a number that the measure rounds to.
    measure: Line
    setup: Line | None = None  # with `update`, another moment than the one on screen
    update: Index | Literal["end"] | None = None
    index: Index | None = None  # one entry of a measure that has several; by default, all of them
    above: Number | None = None
    below: Number | None = None
    minus: Line | None = None  # a set-up whose measure is subtracted first
    when: Line = ""  # the very words that tell the reader that it is about another moment
    general: StrictBool = False  # it must hold from other seeds too


class TaskSolution(Section):
    """One way to do a task, for verifying it. Students never see it."""

    setup: Line | None = None  # to start first
    settings: Changes = Field(default_factory=dict)
    values: dict[Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], Number] = Field(default_factory=dict)
    update: Index | None = None  # to go to last


class LessonTask(Section):
    """One thing for the student to predict, try, see or make."""

    kind: Kind
    title: Title
    text: Text = ""
    check: Check
    hint: Text = ""  # after a wrong answer
    result: Text = ""  # once it is ticked
    claims: tuple[Claim, ...] = ()
    key: Line = ""  # what its progress is stored under; by default, made from the title
    then: Text = ""  # once a prediction is committed: how to run the experiment
    hints: dict[Choice, Text] = Field(default_factory=dict)  # for particular wrong choices
    solution: TaskSolution = TaskSolution()

    @property
    def is_prediction(self) -> bool:
        """Whether its answer is committed first, and marked only when the rest of its check holds."""
        return self.kind == "predict" and self.check.answer is not None

    @property
    def links(self) -> list[TextLink]:
        """The links by which it is done, in order."""
        return [span.link for text in (self.text, self.then) for span in spans(text) if span.link]

    @property
    def kind_in_words(self) -> str:
        return KINDS[self.kind]

    @property
    def written_answer(self) -> str:
        """The right answer as it is shown, or empty text if the task asks for none."""
        answer = self.check.answer
        return f"{answer:.12g}".replace("-", "−") if isinstance(answer, float) else answer or ""


class LessonPace(Section):
    """How large the steps are when a lesson plays, and how fast they come."""

    grain: Grain = "epoch"
    rate: Annotated[Number, Field(ge=0.1, le=1e6)] | Literal["full"] = 60.0  # steps a second


class Why(Section):
    """The "Why it works" page."""

    text: Text = ""  # can be read from the start
    after: Text = ""  # held back, with the figure, until every prediction is marked
    figure: Line = ""  # a panel, drawn from the live run
    caption: Text = ""
    reading: Annotated[tuple[Text, ...], Field(max_length=6)] = ()
    claims: tuple[Claim, ...] = ()


class Plan(Section):
    """The `[lesson]` table: the text, the tasks, and how to arrange the window."""

    title: Title
    summary: Line = ""
    panels: tuple[Line, ...] = ()  # of those that share a card, the first is in front; none: the usual ones
    controls: tuple[Line, ...] | None = None  # the settings to put first
    pace: LessonPace = LessonPace()
    row: Index | None = None  # the training row to follow, from 0
    log_loss: StrictBool = True  # the loss curves start on a logarithmic scale
    sealed: StrictBool = False  # the window hides the held-out rows until they are revealed
    text: Text = ""
    closing: Text = ""  # once every task is ticked
    setups: Annotated[dict[str, Changes], Field(max_length=30)] = Field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    tasks: Annotated[tuple[LessonTask, ...], Field(max_length=MOST_TASKS)] = ()
    format: Literal[1, 2] = 1  # in 2, claims are measured while their text is on screen
    why: Why | None = None

    @property
    def task_keys(self) -> list[str]:
        """What each task's progress is stored under. Where tasks share a title, later ones are numbered."""
        given = [task.key or key_from_title(task.title) for task in self.tasks]
        return [
            f"{key} {given[:place].count(key) + 1}" if key in given[:place] else key
            for place, key in enumerate(given)
        ]

    def passages(self) -> Iterator[tuple[str, str]]:
        """Each piece of marked-up text, after its place in the file, in the order of reading."""
        yield "lesson.text", self.text
        for number, task in enumerate(self.tasks, 1):
            for key in ("text", "then", "hint", "result"):
                yield f"task {number}, {key}", getattr(task, key)
            for hint in task.hints.values():
                yield f"task {number}, hints", hint
        yield "lesson.closing", self.closing
        if self.why:
            for key in ("text", "after", "caption"):
                yield f"lesson.why.{key}", getattr(self.why, key)
            for reference in self.why.reading:
                yield "lesson.why.reading", reference


@dataclass(frozen=True, eq=False)
class Lesson:
    """A plan with the experiment that it is about."""

    name: str  # a lesson of the course has no suffix; any other has its file's name
    plan: Plan
    experiment: Experiment
    table: Dataset | None = None  # the rows of a user's table, carried in the file
    _experiments: dict[str, Experiment] = field(default_factory=dict, init=False)

    def changes(self, setup: str) -> dict[str, Any]:
        """The settings that a set-up changes. It is a name in the plan's `setups`, or is written out."""
        named = {START: {}, **self.plan.setups}
        if setup not in named and "=" not in setup:
            raise StudioError(f'there is no set-up "{setup:.60}".{suggestion(setup, named)}')
        changes = named[setup] if setup in named else assignments(setup)
        refuse_files(changes)
        if self.table and "data.length" in dotted(changes):
            raise StudioError("a lesson that carries its rows cannot change data.length.")
        return changes

    def variant(self, setup: str = START) -> Experiment:
        """The lesson's experiment with a set-up's changes."""
        if setup not in self._experiments:
            self._experiments[setup] = self.experiment.changed(self.changes(setup))
        return self._experiments[setup]

    def series(self, text: str) -> tuple[str, list[Any]]:
        """The one setting, and its values, in `training.learning_rate = [0.1, 1]`."""
        given = list(assignments(text).items())
        if len(given) != 1 or not isinstance(given[0][1], list) or not 0 < len(given[0][1]) <= MOST_VALUES:
            raise StudioError(f'"{text:.60}" must give one setting a list of 1 to {MOST_VALUES} values.')
        key, values = given[0]
        for value in values:
            refuse_files({key: value})
        return key, values

    def start(self, setup: str = START, progress: Progress = ignore_progress) -> Run:
        """A new run of a set-up."""
        experiment = self.variant(setup)
        rows = None if experiment.data.source in BUILT_IN else self.table
        model = Model.build(experiment, rows, progress)
        warm_up_for(model, progress)
        return Run(model)

    def restart(self, run: Run, setup: str, progress: Progress = ignore_progress) -> None:
        """Turn a run into a fresh one of a set-up. Its curve stays behind for comparison."""
        # Rebuilding keeps the rows, and so the followed one; but for a table it might look for the file.
        if self.table:
            fresh = self.start(setup)
        else:  # weights that were typed or kept would change the lesson's numbers
            fresh = Run(replace(run.model.rebuilt(self.variant(setup), progress), hand_set=HandSet()))
        if not {"data.source", "training.loss"} & run.model.differences(fresh.model).keys():
            fresh.previous_history = run.history.curves_only() if run.update else run.previous_history
        run.adopt(fresh, "Start a lesson's set-up")


def refuse_files(changes: Mapping[str, Any]) -> None:
    """Refuse settings that would lead to reading a file, since a lesson comes from someone else."""
    for key, value in dotted(changes).items():
        if key == "data.source" and not (isinstance(value, str) and value in BUILT_IN):
            raise StudioError(
                f"data.source cannot be {value!r:.60}: a lesson reads no other file. "
                f"It must be one of {', '.join(BUILT_IN)}.{suggestion(str(value), BUILT_IN)}"
            )
        if key.removeprefix("data.") in TABLE_KEYS:
            raise StudioError(f"a lesson cannot change {key}, since that reads a table's file.")
        if key.partition(".")[0] == "cross_validation" and not key.endswith(".folds"):
            raise StudioError(f"a set-up cannot change {key}. Give it in the lesson's own experiment.")
