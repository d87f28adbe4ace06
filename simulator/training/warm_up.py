"""Compile the kernels into the cache in other processes, so that this one stays responsive and can quit."""

import sys
import time
from contextlib import ExitStack

import numpy as np

from simulator.base.child_process import start_python
from simulator.base.errors import Progress
from simulator.engine import kernel_cache, loop
from simulator.engine.compiled import CACHE_FOLDER
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.settings.experiment import Experiment
from simulator.training.state import State
from simulator.training.trace import Trace

PARTS = ("loop", "forward", "backward")  # each compiles in a process of its own
TYPICAL_SECONDS = 16.0


def call_kernels(part: str) -> None:
    """Call one part of the compiled entry points, which compiles them or loads them from the cache."""
    if part == "backward":
        _ = loop.BACKWARD.address
        return
    learner = "competitive" if part == "loop" else "network"  # with no network, the loop needs neither pass
    model = Model.build(Experiment.from_dict({"data": {"source": "xor"}, learner: {}}))
    state = State.start(model)
    if part == "loop":
        Trace(model, state).contest(0)
    else:
        evaluation.predict(model, state.values, np.zeros((1, 2)))
    evaluation.metrics(model, state.values)


def is_compiled() -> bool:
    return (CACHE_FOLDER / kernel_cache.COMPLETE).exists()


def warm_up(progress: Progress) -> None:
    """Make every kernel ready to call. The share that `progress` gets is an estimate from the clock."""
    if not is_compiled():
        _compile_elsewhere(progress)
    for part in PARTS:
        call_kernels(part)  # if a child failed, this compiles here and raises the real error
    kernel_cache.mark_complete(CACHE_FOLDER)


def _compile_elsewhere(progress: Progress) -> None:
    began = time.monotonic()
    children = []
    with ExitStack() as cleanup:
        for part in PARTS:
            child = cleanup.enter_context(start_python("-m", __name__, part))
            cleanup.callback(child.kill)
            children.append(child)
        while any(child.poll() is None for child in children):
            progress(min(0.97, (time.monotonic() - began) / TYPICAL_SECONDS))
            time.sleep(0.03)


if __name__ == "__main__":
    call_kernels(sys.argv[1])
