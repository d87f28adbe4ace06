"""Getting kernels ready. Those that the cache lacks compile in other processes, so this one stays free."""

import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache

from simulator.base.child_process import start_python
from simulator.base.errors import Progress, ignore_progress
from simulator.engine import competitive, loop, passes, scoring
from simulator.engine.operations.record import KINDS
from simulator.engine.separate import PRECISIONS, SeparateKernel

# What dense networks can need. The window's own thread may run these, to draw an activation.
DENSE_KINDS = frozenset(range(KINDS.index("convolution")))
EVERY_KIND = frozenset(range(len(KINDS)))
_SHARED = (scoring.score, competitive.present, competitive.quantize, passes.run_forward, passes.run_backward)
MOST_PROCESSES = 4
_compiling = threading.Lock()


def kernels_for(kinds: frozenset[int], precision: str) -> list[SeparateKernel]:
    """All that it takes to train on these kinds of operation in a precision, and to score in float64."""
    steps = (passes.steps_of(sorted(kinds), each).values() for each in dict.fromkeys((precision, "float64")))
    return [loop.train[precision], *(kernel for each in steps for kernel in each), *_SHARED]


def compile_missing(kernels: Iterable[SeparateKernel], progress: Progress = ignore_progress) -> None:
    """Fill the cache. If a process fails, its kernels compile here when used, and raise the real error."""
    missing = [each for each in kernels if not each.is_compiled]
    if not missing:
        return
    with _compiling, ExitStack() as cleanup:
        names = [each.name for each in missing if not each.is_compiled]  # another thread may have done some
        count = min(len(names), os.cpu_count() or 1, MOST_PROCESSES)
        children = []
        for first in range(count):
            child = cleanup.enter_context(start_python("-m", __name__, *names[first::count]))
            cleanup.callback(child.kill)
            children.append(child)
        while any(child.poll() is None for child in children):
            progress(sum(each.is_compiled for each in missing) / len(missing))
            time.sleep(0.05)


@cache
def load_steps(kinds: frozenset[int], precision: str) -> None:
    """Make the passes able to run these kinds of operation."""
    kinds |= {KINDS.index("accumulate")}  # a planted mistake adds one to any tape
    compile_missing(kernels_for(kinds, precision))
    for place, kernel in passes.steps_of(kinds, precision).items():
        passes.STEPS[precision][place] = kernel.address


if __name__ == "__main__":
    by_name = {each.name: each for precision in PRECISIONS for each in kernels_for(EVERY_KIND, precision)}
    for name in sys.argv[1:]:
        _ = by_name[name].address
