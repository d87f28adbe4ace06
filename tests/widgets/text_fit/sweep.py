"""Takes the real window through lessons, experiments, sizes and panels, and checks the text of each view."""

from dataclasses import dataclass
from unittest.mock import patch

from PySide6.QtCore import QDeadlineTimer, QEvent, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from simulator import Experiment, Run
from simulator.analysis.rivals.presets import presets
from simulator.analysis.surface import landscape
from simulator.lessons import course
from simulator.lessons.markup import spans
from simulator.settings.sources import BUILT_IN
from simulator.training.cursor import Places
from tests.widgets.text_fit.faults import text_faults
from widgets import MainWindow
from widgets.controls.theme import theme
from widgets.features.comparing import surface_panel
from widgets.panel.kinds import PANELS
from widgets.session import jobs

SIZES = ("1366x768", "1024x768", "960x540", "1920x1080")
MODES = ("plain", "presenting")
MOMENTS = ("opened", "loss", "backward", "update", "analysed")
# Each is an entry of File ▸ New, apart from the first, with which the window opens.
FROM_THE_MENU = ("first", "new_exercise", "new_encoder", "new_digits", "new_curve")
_POOL = {"kind": "max_pool"}
_DEEP = [
    {"kind": "conv", "filters": 6, "batch_norm": True},
    _POOL,
    {"kind": "conv", "filters": 16},
    _POOL,
    120,
    84,
]
_STACK = [
    {"kind": "embedding", "size": 16, "positions": True},
    {"kind": "transformer", "heads": 4},
    {"kind": "lstm", "units": 8},
    8,
]
NETWORKS = {
    "recurrent": {"data": {"source": "recall", "length": 60}},
    "one_block": {"data": {"source": "reverse"}},
    "words": {"data": {"source": "grammar"}},
    "word_stack": {"data": {"source": "grammar"}, "network": {"hidden": _STACK}},
    "series": {
        "data": {"x": [1e4 + 40 * step + 900 * (step % 7) for step in range(150)], "task": "forecast"}
    },
    "feature_maps": {"data": {"source": "shifted_digits"}},
    "deep_maps": {"data": {"source": "shifted_digits"}, "network": {"hidden": _DEEP}},
}
EXPERIMENTS = (*FROM_THE_MENU, *NETWORKS)
SCENES = (*EXPERIMENTS, *course.names())
assert len(set(SCENES)) == len(SCENES), "an experiment would hide the lesson of its name"
EPOCHS = 20  # of training, and of each fit of an experiment's analyses
SURFACE_WORK = 1e8  # multiply-adds in one grid of the loss surface


@dataclass(frozen=True)
class Selection:
    """Which part of the sweep to make. No `panels` means all of them."""

    sizes: tuple = SIZES
    modes: tuple = MODES
    moments: tuple = MOMENTS
    panels: tuple = ()

    @classmethod
    def of(cls, words):
        """The scenes and the selection that words name. A kind of which none is named is taken whole."""

        def among(known):
            return tuple(word for word in words if word in known)

        sizes = tuple(word for word in words if word.replace("x", "", 1).isdecimal())
        panels = tuple(word.removeprefix("panel=") for word in words if word.startswith("panel="))
        known = {"all", *SCENES, *MODES, *MOMENTS, *sizes, *(f"panel={name}" for name in panels)}
        if unknown := set(words) - known:
            raise ValueError(f"{sorted(unknown)} is no size, panel=NAME, or any of {sorted(known)}")
        selection = cls(sizes or SIZES, among(MODES) or MODES, among(MOMENTS) or MOMENTS, panels)
        return among(SCENES) or SCENES, selection


def sweep(scene, selection):
    """Yield the name of each view of a scene, the window as it shows that view, and its faults."""
    # A costly network's loss surface stops at a coarse grid. A finer one has more pixels and the same text.
    with (
        patch.object(surface_panel, "GRID_SIDES", (3, *surface_panel.GRID_SIDES)),
        patch.object(landscape, "MOST_WORK", SURFACE_WORK),
        patch.object(jobs.log, "error", wraps=jobs.log.error) as logged,
    ):
        for view, window, faults in _views(scene, selection):
            # A panel that fails is left blank, which has no text to find fault with.
            assert not logged.called, f"{view}: {logged.call_args}"
            yield view, window, faults


def _views(scene, selection):
    window = MainWindow()
    try:
        window.guards.clear()
        window.show()
        _settle(window)
        if scene not in EXPERIMENTS:
            window.open(scene)
        elif scene in NETWORKS:
            window.session.open(lambda _: Run(Experiment.from_dict(NETWORKS[scene])))
        elif scene != "first":
            window.action_table[scene].trigger()
        _settle(window)
        workspace = window.workspace
        names = workspace.applicable() if scene in EXPERIMENTS else workspace.offered()
        if selection.panels and "window" not in selection.panels:  # that name is for the bars and tabs
            names = [name for name in names if name in selection.panels]
        for moment in sorted(selection.moments, key=MOMENTS.index) if names else ():
            if moment == "analysed":
                _analyse(window, scene, names)
            elif moment != "opened":
                _step_to(window, moment)
            for mode in selection.modes:
                if window.action_table["presentation"].isChecked() != (mode == "presenting"):
                    window.action_table["presentation"].trigger()
                for name in names:  # so that every card has all its tabs
                    workspace.show_panel(name)
                for size in selection.sizes:
                    for name in _each_panel(window, size, names):
                        faults = [
                            each
                            for each in text_faults(window)
                            if not selection.panels or each.place.split("/")[0] in selection.panels
                        ]
                        yield f"{scene} {moment} {mode} {size} panel={name}", window, faults
    finally:
        window.close()
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        theme.choose(presenting=False)


def _each_panel(window, size, names):
    """Bring panels to the front until each has been seen at a size, several at once where they have room."""
    width, height = map(int, size.split("x"))
    window.setMinimumSize(1, 1)  # a screen does not grow to suit the window
    window.resize(width, height)
    unseen = list(names)
    while unseen:
        first_in_area = {PANELS[name].area: name for name in reversed(unseen)}
        for name in sorted(first_in_area.values(), key=unseen.index, reverse=True):
            window.workspace.show_panel(name)
        _settle(window)
        yield unseen[0]
        seen = {unseen[0], *(panel.name for panel in window.workspace.visible_panels())}
        unseen = [name for name in unseen if name not in seen]


def _step_to(window, phase):
    """Go to a phase's last unit, where the most numbers show. A competitive layer alone has other phases."""
    twin = {"loss": "distances", "backward": "winner", "update": "move"}[phase]

    def step(run):
        phases = [place.phase for place in Places(run.model)]
        wanted = next((each for each in (phase, twin) if each in phases), phases[-1])
        last = len(phases) - 1 - phases[::-1].index(wanted)
        for _ in range(last - run.snapshot().cursor):
            run.step("neuron")

    window.session.set_pace("neuron")
    window.session.move(step)
    _settle(window)


def _analyse(window, scene, names):
    """Run a lesson's own analyses, or else each that a panel offers, and train a little."""
    if scene in EXPERIMENTS:
        window.session.change(_few_rows(window) if scene in NETWORKS else {"training.epochs": EPOCHS})
        _settle(window)
        for name in names:
            window.workspace.show_panel(name)
            _settle(window)
            panel = window.panel(name)
            if name == "compare":
                panel.set_variants(presets(window.session.view_state.model)[0].variants)
            elif hasattr(panel, "start"):
                panel.start()
            _settle(window)
    else:
        passages = course.bundled(scene).plan.passages()
        for link in (span.link for _, text in passages for span in spans(text) if span.link):
            if link.verb in ("compare", "sweep") or (link.verb == "do" and link.target in names):
                window.panel("lesson").controller.follow(link)
                _settle(window)
    window.session.move(lambda run: run.train(EPOCHS))
    _settle(window)


def _few_rows(window):
    """Changes that make the fits of a costly network short. Its tables and plots get the same entries."""
    source = window.session.view_state.model.settings.data.source
    key = "data.rows" if "rows" in BUILT_IN[source].keys else "data.train_rows"
    return {key: 80, "training.epochs": 4}


def _settle(window):
    """Wait until the window has caught up a few times in a row: layouts follow a drawing on later turns."""
    deadline = QDeadlineTimer(180_000)
    loop = QEventLoop()
    times = 0
    while times < 3:
        assert not deadline.hasExpired(), f"Never came to rest: {window.workspace.visible_panels()}"
        if window.session.playing:
            window.session.pause()
        QTimer.singleShot(5, loop.quit)
        loop.exec()
        times = times + 1 if window.settled else 0
