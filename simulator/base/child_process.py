"""Calling functions in another Python process, for work that must leave this one as it is."""

import atexit
import contextlib
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from simulator.base.errors import Progress, StudioError, ignore_progress

CHECK_SECONDS = 0.05
EXIT_SECONDS = 3  # for the process to remove its temporary files


class ChildProcess:
    """Calls functions in another process, which starts at the first call, and again if it has ended.

    A call blocks its caller.
    """

    _STOPPED = "{purpose} stopped before it had finished."

    def __init__(self, purpose: str) -> None:
        """`purpose` names the work in messages, such as "Drawing"."""
        self._purpose = purpose
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def call(self, function: str, *arguments: Any, progress: Progress = ignore_progress) -> Any:
        """Call "module:name" there, and wait. The arguments and the result must pickle.

        `progress` is called often meanwhile. If it raises, the process is ended and the error goes on.
        """
        with self._lock:
            child = self._running_child()
            if progress is ignore_progress:
                return self._exchange(child, function, arguments)
            with ThreadPoolExecutor(1, self._purpose) as reader:
                answer = reader.submit(self._exchange, child, function, arguments)
                try:
                    while not wait([answer], CHECK_SECONDS).done:
                        progress(0.0)
                except BaseException:
                    child.kill()
                    raise
                return answer.result()

    def close(self) -> None:
        """Let the process end, and wait for that. A later call starts another."""
        child, self._child = self._child, None
        if child:
            wait_for_exit(child)

    def _running_child(self) -> subprocess.Popen[bytes]:
        """The process, started if need be. The caller holds the lock."""
        if self._child and self._child.poll() is not None:
            wait_for_exit(self._child)
            self._child = None
        if self._child is None:
            self._child = start_python("-m", __name__, streams=subprocess.PIPE)
        return self._child

    def _exchange(self, child: subprocess.Popen[bytes], function: str, arguments: tuple[Any, ...]) -> Any:
        """Send one call to `_serve`, and return its result or raise its error."""
        assert child.stdin and child.stdout
        try:
            pickle.dump((function, arguments), child.stdin)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
        except BaseException as failure:  # even Ctrl-C: the late answer would be taken for the next call's
            child.kill()
            child.wait()
            if isinstance(failure, EOFError | OSError | pickle.UnpicklingError):
                raise StudioError(self._STOPPED.format(purpose=self._purpose)) from failure
            raise
        if error:
            raise error
        return result


def wait_for_exit(child: subprocess.Popen[bytes]) -> None:
    """End a process's input, and wait until it has gone. One that lingers is killed."""
    with contextlib.suppress(OSError), child:  # leaving closes its pipes and waits for it
        try:
            child.communicate(timeout=EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()


def start_python(*arguments: str, streams: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    """Start this installation's Python, unseen. `streams` is both its standard input and its output."""
    # It finds the libraries that we find, even where the caller has added to `sys.path`.
    folders = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(folders),
        "OMP_NUM_THREADS": "1",  # idle threads would spin against the trainer
        "OPENBLAS_NUM_THREADS": "1",
    }
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW  # or a parent without a console would get one for each child
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        env=environment,
        stdin=streams,
        stdout=streams,
        stderr=subprocess.DEVNULL,
        creationflags=flags,
    )


def _serve() -> None:
    """Answer calls until the input ends, as it does however the parent exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    answers = sys.stdout.buffer
    sys.stdout = sys.stderr
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        function, arguments = pickle.load(sys.stdin.buffer)
        answer: tuple[Any, Exception | None]
        try:
            answer = pkgutil.resolve_name(function)(*arguments), None
        except StudioError as error:
            answer = None, StudioError(str(error))
        except Exception:
            answer = None, RuntimeError(traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
