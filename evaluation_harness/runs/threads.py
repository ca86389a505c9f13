"""An executor whose threads cannot keep the process alive, as a hung call would the standard's."""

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
    """Let Python exit although a call that was given up hangs in a `ThreadPoolExecutor`.

    A pool's threads are daemons if a call started them, yet Python joins every one on a list of its
    own. The `earlier` threads are the calling program's, and stay on it.
    """
    for one in threading.enumerate():
        if one.daemon and one not in earlier:
            getattr(thread, "_threads_queues", {}).pop(one, None)


class Threads(Executor):
    """Starts every call at once, on a new thread if none is idle. The caller limits how many."""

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
        """Never waits."""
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
