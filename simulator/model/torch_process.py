"""PyTorch in a process of its own. Importing it, even in a thread, would stall the window."""

import pkgutil
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from simulator.base.child_process import ChildProcess, wait_for_exit
from simulator.base.errors import Progress, StudioError, ignore_progress

_POLL_SECONDS = 0.02  # between a waiting caller's chances to cancel
_CLOSED = "PyTorch was closed before it answered."


def call_here(function: str, *arguments: Any, progress: Progress = ignore_progress) -> Any:
    """Call "module:name" in this process. For scripts, it stands in for `TorchProcess.call`."""
    try:
        found = pkgutil.resolve_name(function)
    except (ImportError, OSError) as error:
        raise StudioError(f"PyTorch could not be loaded: {error}") from error
    return found(*arguments)


def _call_in_child(function: str, *arguments: Any) -> Any:
    """`call_here`, with any failure worded for the user."""
    try:
        return call_here(function, *arguments)
    except StudioError:
        raise
    except Exception as error:
        raise StudioError(f"PyTorch failed: {error!r}") from error


class TorchProcess(ChildProcess):
    """The child process for PyTorch. Calls queue on a thread, so any thread may call without waiting."""

    _STOPPED = "{purpose} stopped before it answered."

    def __init__(self) -> None:
        super().__init__("PyTorch")
        self._queue: ThreadPoolExecutor | None = None

    @property
    def started(self) -> bool:
        return self._queue is not None

    def submit(self, function: str, *arguments: Any) -> Future[Any]:
        """Queue a call of "module:name", and return at once. Arguments and result must pickle."""
        with self._lock:
            if self._queue is None:
                self._queue = ThreadPoolExecutor(1, "pytorch")
            return self._queue.submit(self._call_from_queue, self._queue, function, arguments)

    def call(self, function: str, *arguments: Any, progress: Progress = ignore_progress) -> Any:
        """Queue a call, and wait for its result. `progress` may abandon the wait."""
        future = self.submit(function, *arguments)
        try:
            while not future.done():
                progress(0.0)
                wait([future], timeout=_POLL_SECONDS)
        finally:
            future.cancel()
        if future.cancelled():
            raise StudioError(_CLOSED)
        return future.result()

    def close(self) -> None:
        """End the process now, even in the middle of its import."""
        with self._lock:
            queue, self._queue = self._queue, None
            child, self._child = self._child, None
        if child:
            child.kill()  # first, so that the queue's thread stops waiting for an answer
        if queue:
            queue.shutdown(cancel_futures=True)
        if child:
            wait_for_exit(child)

    def _call_from_queue(self, queue: ThreadPoolExecutor, function: str, arguments: tuple[Any, ...]) -> Any:
        with self._lock:  # not held during the exchange, or `close` would have to wait for it
            if queue is not self._queue:
                raise StudioError(_CLOSED)
            child = self._running_child()
        return self._exchange(child, f"{__name__}:_call_in_child", (function, *arguments))


torch_process = TorchProcess()
