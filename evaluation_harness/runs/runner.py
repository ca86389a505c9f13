"""Runs calls on any executor, a limited number at a time, and reports each result as it arrives."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_POLL_S = 0.05
# After Ctrl-C or a fault, how long the calls already paid for get to finish.
GRACE_S = 2.0


@dataclass
class Runner(Generic[T, R]):
    """Applies `function` to tasks on an executor, with at most `concurrency` in flight."""

    executor: Executor
    function: Callable[[T], R]
    on_result: Callable[[T, R], object]
    """Receives each task and its result, on the thread that called `run`."""
    concurrency: int
    admits: Callable[[int], bool] = lambda _n_in_flight: True
    """Says whether another call may start. If it refuses with none in flight, the work ends."""
    timeout: tuple[float, Callable[[T], R]] | None = None
    """The seconds after which a call is given up, and a function that makes its result then."""
    on_idle: Callable[[], object] = lambda: None
    _in_flight: dict[Future[R], tuple[T, float]] = field(default_factory=dict)
    _done: SimpleQueue[Future[R]] = field(default_factory=SimpleQueue)

    def run(self, tasks: Iterable[T]) -> bool:
        """Run the tasks, and return whether all of them were done.

        Ctrl-C and SIGTERM raise KeyboardInterrupt, but only between results, so that no result is
        half recorded.
        """
        waiting = deque(tasks)
        with _noting_signals() as signals:
            try:
                while not signals:
                    self._start(waiting)
                    if not self._in_flight:
                        return not waiting
                    self._collect()
                    # Taking all that have ended saves a switch between threads for each.
                    while not (self._done.empty() or signals):
                        self._collect()
                raise KeyboardInterrupt
            except BaseException:
                deadline = time.monotonic() + GRACE_S
                while self._in_flight and len(signals) < 2 and time.monotonic() < deadline:
                    with suppress(Exception, KeyboardInterrupt):
                        self._collect()
                raise

    def _start(self, waiting: deque[T]) -> None:
        in_flight = self._in_flight
        while waiting and len(in_flight) < self.concurrency and self.admits(len(in_flight)):
            task = waiting.popleft()
            future = self.executor.submit(self.function, task)
            in_flight[future] = (task, time.monotonic())
            future.add_done_callback(self._done.put)

    def _collect(self) -> None:
        try:
            future = self._done.get(timeout=_POLL_S)
        except Empty:
            self.on_idle()
        else:
            if started := self._in_flight.pop(future, None):
                self.on_result(started[0], future.result())
        if self.timeout and self._in_flight:
            seconds, give_up = self.timeout
            oldest, (task, since) = next(iter(self._in_flight.items()))
            if time.monotonic() - since > seconds and not oldest.done():
                del self._in_flight[oldest]
                self.on_result(task, give_up(task))


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    noted: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    process = os.getpid()

    def note(number: int, _frame: object) -> None:
        noted.append(number)
        if os.getpid() != process:
            # A child that a call has forked inherits this, and its pool must be able to end it.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    usual = {number: signal.signal(number, note) for number in numbers}
    try:
        yield noted
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
