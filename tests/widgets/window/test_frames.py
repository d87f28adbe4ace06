import gc
import threading
import weakref

import pytest

from simulator.base.errors import StudioError
from simulator.training import snapshot as snapshot_module
from simulator.training.trace import Trace
from widgets.features.network.diagram.layout import Hit

BOTH_LEARNERS = {"data": {"source": "moons"}, "network": {}, "competitive": {}}


def test_a_panel_that_cannot_prepare_does_not_hold_up_the_others(studio, monkeypatch):
    student, notices = studio(), []
    student.session.notice_posted.connect(notices.append)
    network, loss, drawn = student.panel("network"), student.panel("loss"), []

    def fail(view_state):
        raise StudioError("It broke.")

    monkeypatch.setattr(network, "prepare", fail)
    monkeypatch.setattr(loss, "draw", lambda view_state, prepared: drawn.append(view_state.snapshot.update))
    student.session.seek(3)
    student.settle()
    assert drawn[-1] == 3
    assert notices[-1].text == "Network could not be redrawn. It broke."


def test_hidden_panels_keep_no_snapshot_alive(studio):
    student, seen = studio(**BOTH_LEARNERS), {}
    student.session.select(parameter=0)
    for update, name in enumerate(student.window.workspace.applicable(), 1):
        student.session.seek(update)
        student.panel(name)
        seen[name] = weakref.ref(student.snapshot)
    student.window.workspace.restrict(["settings"])
    student.session.seek(100)
    student.settle()
    gc.collect()
    assert [name for name, snapshot in seen.items() if snapshot()] == []
    student.window.workspace.restrict(None)
    assert student.panel("network").diagram.view_state.snapshot.update == 100


def test_fast_play_computes_nothing_on_the_gui_thread(studio, monkeypatch):
    student = studio(**BOTH_LEARNERS, training={"epochs": 1_000_000})

    def threads_that_call(owner, name):
        threads, original = set(), getattr(owner, name)

        def watched(*arguments):
            threads.add(threading.current_thread())
            return original(*arguments)

        monkeypatch.setattr(owner, name, watched)
        return threads

    tracing = threads_that_call(Trace, "__init__")
    measuring = threads_that_call(snapshot_module, "metrics_with_earlier")
    diagram, workspace = student.panel("network").diagram, student.window.workspace
    student.session.select(parameter=0)
    student.trigger("play")
    student.until(lambda: diagram.view_state.playing_fast and diagram.view_state.snapshot.update)
    assert "Pause" in diagram.describe(Hit(0))
    for panel_name in workspace.applicable():
        workspace.show_panel(panel_name)
        panel = student.window.panel(panel_name)
        student.until(lambda panel=panel: not panel.stale)
    student.session.pause()
    student.settle()
    assert tracing and measuring and threading.main_thread() not in tracing | measuring


@pytest.mark.parametrize(
    "sections",
    [
        {"data": {"rows": 40}},
        {"data": {"source": "shifted_digits", "rows": 40}},
        {"data": {"source": "recall", "length": 60, "rows": 40}},
    ],
    ids=["dense", "maps", "a long sequence"],
)
def test_a_step_frees_the_last_pass_without_waiting_for_the_garbage_collector(studio, monkeypatch, sections):
    student = studio(**sections)
    student.session.set_pace("batch")
    monkeypatch.setattr(gc, "collect", lambda *_: 0)
    passes = []
    for _ in range(4):
        student.session.step()
        student.settle()
        passes.append(weakref.ref(student.snapshot.trace.workspace.trace.base))
    assert [each() is None for each in passes[1:]] == [True, True, False]
