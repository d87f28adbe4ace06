"""Getting kernels ready. Those that the cache lacks compile in other processes, so this one stays free."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from simulator.base.child_process import start_python
from simulator.base.errors import Progress, ignore_progress
from simulator.engine import competitive, loop, passes, scoring
from simulator.engine.operations.record import KINDS
from simulator.engine.separate import PRECISIONS, SeparateKernel

# What dense networks can need. The window's own thread may run these, to draw an activation.
DENSE_KINDS = frozenset(range(KINDS.index("convolution")))
EVERY_KIND = frozenset(range(len(KINDS)))
_SHARED = (competitive.present, competitive.quantize, passes.run_forward, passes.run_backward)
MOST_PROCESSES = 4
_compiling = threading.Lock()


def kernels_for(kinds: frozenset[int], precision: str) -> list[SeparateKernel]:
    """All that it takes to train on these kinds of operation in a precision, and to inspect in float64."""
    kernels = [loop.train[precision], *_SHARED]
    for each in dict.fromkeys((precision, "float64")):
        kernels += [scoring.score[each], *passes.steps_of(sorted(kinds), each).values()]
    return kernels


def compile_missing(kernels: Iterable[SeparateKernel], progress: Progress = ignore_progress) -> None:
    """Fill the cache. If a process fails, its kernels compile here when used, and raise the real error."""
    missing = [each for each in kernels if not each.is_compiled]
    if not missing:
        return
    with _compiling, ExitStack() as cleanup:
        names = [each.name for each in missing if not each.is_compiled]  # another thread may have done some
        claims = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="backprop-studio-"))
        children = []
        for _ in range(min(len(names), os.cpu_count() or 1, MOST_PROCESSES)):
            child = cleanup.enter_context(start_python("-m", __name__, claims, *names))
            cleanup.callback(child.kill)
            children.append(child)
        while any(child.poll() is None for child in children):
            progress(sum(each.is_compiled for each in missing) / len(missing))
            time.sleep(0.05)


def is_compiling() -> bool:
    """Whether any thread is waiting for kernels to compile."""
    return _compiling.locked()


@cache
def load_steps(kinds: frozenset[int], precision: str) -> None:
    """Make the passes able to run these kinds of operation."""
    compile_missing(kernels_for(kinds, precision))
    for place, kernel in passes.steps_of(kinds, precision).items():
        passes.STEPS[precision][place] = kernel.address


def _compile_unclaimed(claims: Path, names: list[str]) -> None:
    """In a child process: compile each kernel that no other has taken, which it marks in `claims`."""
    by_name = {each.name: each for precision in PRECISIONS for each in kernels_for(EVERY_KIND, precision)}
    for name in names:
        with suppress(FileExistsError):
            (claims / name).touch(exist_ok=False)
            _ = by_name[name].address


if __name__ == "__main__":
    _compile_unclaimed(Path(sys.argv[1]), sys.argv[2:])
