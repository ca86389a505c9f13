"""Runs all of an arm's async calls on one event loop, so they can share a client from `setup`."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Awaitable

from evaluation_harness.systems.lazy_results import DeadlineError


class EventLoop:
    """An asyncio event loop on a background thread, to which other threads hand awaitables."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop = _running_loop()
        self._suspect_after: dict[object, float] = {}

    def wait_for(self, awaitable: Awaitable[object], timeout_s: float | None) -> object:
        """Run an awaitable on the loop and return its result. It is cancelled at the timeout.

        Call this from any thread except the loop's own.
        """
        ticket = object()
        with self._lock:
            if timeout_s is not None:
                self._replace_if_blocked(patience_s=min(1, timeout_s / 4))
                self._suspect_after[ticket] = time.monotonic() + 0.9 * timeout_s
            loop = self._loop
        future = asyncio.run_coroutine_threadsafe(_settle(awaitable, timeout_s), loop)
        value, error = future.result()
        with self._lock:
            self._suspect_after.pop(ticket, None)
        if error is not None:
            raise error
        return value

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _replace_if_blocked(self, patience_s: float) -> None:
        """Start another loop if this one has stopped responding.

        A coroutine that hangs without awaiting blocks its loop, and so would block every later call
        too.
        """
        now = time.monotonic()
        if min(self._suspect_after.values(), default=now) < now:
            responded = threading.Event()
            self._loop.call_soon_threadsafe(responded.set)
            if not responded.wait(patience_s):
                self.close()
                self._loop = _running_loop()
                self._suspect_after.clear()


def _running_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def run() -> None:
        loop.run_forever()
        loop.close()

    threading.Thread(target=run, name="evh-loop", daemon=True).start()
    return loop


async def _settle(
    awaitable: Awaitable[object], timeout_s: float | None
) -> tuple[object, BaseException | None]:
    """Await with a timeout, and return the result and the exception as a pair.

    Exceptions are returned because a `SystemExit` raised on the loop would stop it.
    """
    deadline = asyncio.timeout(timeout_s)
    try:
        async with deadline:
            return await awaitable, None
    except BaseException as error:
        return None, DeadlineError() if deadline.expired() else error
