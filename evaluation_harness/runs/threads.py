"""An executor of daemon threads, so that a hung call cannot keep the process alive.

With the standard `ThreadPoolExecutor`, it would.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future, thread
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def stop_waiting_for_pools(earlier: Collection[threading.Thread]) -> None:
    """Let Python exit even if an abandoned call is hanging in its own `ThreadPoolExecutor`.

    A pool's threads are daemons if a call started them, but at exit Python still joins every one on
    an internal list. This takes them off the list. The `earlier` threads belong to the calling
    program, and stay on it.
    """
    for one in threading.enumerate():
        if one.daemon and one not in earlier:
            getattr(thread, "_threads_queues", {}).pop(one, None)


class Threads(Executor):
    """An executor that starts every call at once, on a new thread if none is idle.

    The caller must limit how many calls are in flight.
    """

    def __init__(self) -> None:
        self._work: SimpleQueue[tuple[Future[Any], Callable[[], object]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._n_idle = 0

    def submit(self, fn: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        future: Future[R] = Future()
        with self._lock:
            if self._n_idle:
                self._n_idle -= 1
            else:
                threading.Thread(target=self._serve, name="evh-call", daemon=True).start()
        self._work.put((future, partial(fn, *args, **kwargs)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Tell the threads to exit. This never waits for them, whatever `wait` is."""
        self._work.put(None)

    def _serve(self) -> None:
        while work := self._work.get():
            future, call = work
            try:
                settle = partial(future.set_result, call())
            except BaseException as error:
                settle = partial(future.set_exception, error)
            with self._lock:
                self._n_idle += 1
            settle()
        self._work.put(None)
