"""An executor whose threads cannot keep the process alive, as a hung call would the standard's."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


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
