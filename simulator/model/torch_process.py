"""PyTorch in a process of its own. Importing it, even in a thread, would stall the window."""

import contextlib
import pickle
import pkgutil
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from simulator.base.child_process import start_python
from simulator.base.errors import Progress, StudioError, ignore_progress


def call_here(function: str, *arguments: Any, progress: Progress = ignore_progress) -> Any:
    """Call "module:name" in this process."""
    try:
        found = pkgutil.resolve_name(function)
    except (ImportError, OSError) as error:
        raise StudioError(f"PyTorch could not be loaded: {error}") from error
    return found(*arguments)


class TorchProcess:
    """Starts at the first call, and again after it has been closed or has died. Any thread may call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queue: ThreadPoolExecutor | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def started(self) -> bool:
        return self._queue is not None

    def submit(self, function: str, *arguments: Any) -> Future[Any]:
        """Queue a call of "module:name", and return at once. Arguments and result must pickle."""
        with self._lock:
            queue = self._queue = self._queue or ThreadPoolExecutor(1, "pytorch")
            return queue.submit(self._exchange, queue, (function, arguments))

    def call(self, function: str, *arguments: Any, progress: Progress = ignore_progress) -> Any:
        """Wait for the result. `progress` may abandon the wait."""
        future = self.submit(function, *arguments)
        try:
            while not future.done():
                progress(0.0)
                wait([future], timeout=0.02)
        finally:
            future.cancel()
        if future.cancelled():
            raise StudioError("PyTorch was closed before it answered.")
        return future.result()

    def close(self) -> None:
        """End the process now, even in the middle of its import."""
        with self._lock:
            queue, self._queue, child, self._child = self._queue, None, self._child, None
        if child:
            child.kill()
        if queue:
            queue.shutdown(cancel_futures=True)
        if child:
            _reap(child)

    def _exchange(self, queue: ThreadPoolExecutor, request: object) -> Any:
        with self._lock:
            if queue is not self._queue:
                raise StudioError("PyTorch was closed before it answered.")
            if self._child and self._child.poll() is not None:
                _reap(self._child)
                self._child = None
            child = self._child = self._child or _start()
        assert child.stdin and child.stdout
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            result, problem = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            child.kill()
            child.wait()
            raise StudioError("PyTorch stopped before it answered.") from error
        if problem:
            raise StudioError(problem)
        return result


def _start() -> subprocess.Popen[bytes]:
    return start_python("-c", f"import {__name__} as own; own.serve()", streams=subprocess.PIPE)


def _reap(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), child:  # leaving closes its pipes and waits for it
        pass


def serve() -> None:
    """Answer calls until the input ends, as it does however the parent exits."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = call_here(function, *arguments), ""
        except Exception as error:
            answer = None, str(error) if isinstance(error, StudioError) else f"PyTorch failed: {error!r}"
        pickle.dump(answer, answers)
        answers.flush()


torch_process = TorchProcess()
