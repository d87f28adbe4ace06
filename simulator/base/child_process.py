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
from pathlib import Path
from typing import Any

from simulator.base.errors import StudioError

EXIT_SECONDS = 3  # for the process to remove its temporary files


class ChildProcess:
    """A process that starts at the first call and serves later ones too. It needs no thread of ours."""

    def __init__(self, purpose: str) -> None:
        """`purpose` names the work in messages, such as "Drawing"."""
        self._purpose = purpose
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def call(self, function: str, *arguments: Any) -> Any:
        """Call "module:name" there, and wait. The arguments and the result must pickle."""
        with self._lock:
            if self._child and self._child.poll() is not None:
                self.close()
            child = self._child = self._child or start_python("-m", __name__, streams=subprocess.PIPE)
            assert child.stdin and child.stdout
            try:
                pickle.dump((function, arguments), child.stdin)
                child.stdin.flush()
                result, error = pickle.load(child.stdout)
            except (EOFError, OSError, pickle.UnpicklingError) as broken:
                child.kill()
                self.close()
                raise StudioError(f"{self._purpose} stopped before it had finished.") from broken
            except BaseException:  # such as Ctrl-C: the late answer would be taken for the next call's
                child.kill()
                self.close()
                raise
        if error:
            raise error
        return result

    def close(self) -> None:
        """Let the process end, and wait for that. A later call starts another."""
        child, self._child = self._child, None
        if child:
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
