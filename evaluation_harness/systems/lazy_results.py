"""Resolves the coroutines, futures and generators that a callable returns.

This way, all of the callable's work is timed and watched.
"""

from __future__ import annotations

import inspect
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from evaluation_harness.systems.result import Result

WaitFor = Callable[[Awaitable[object], float], object]

_PLAIN = (str, int, float, bool, type(None))
# Far enough for a stream inside a dict inside a `Result` that a coroutine gives.
_DEEPEST = 5


class DeadlineError(Exception):
    """A call passed evh's deadline. This differs from a `TimeoutError` that user code raises."""


def finished(value: Any, wait_for: WaitFor, deadline: float, depth: int = 0) -> Any:
    """Return `value` with each coroutine and future awaited, and each generator made a list."""
    if type(value) in _PLAIN or depth > _DEEPEST:
        return value

    def inner(part: object) -> Any:
        return part if type(part) in _PLAIN else finished(part, wait_for, deadline, depth + 1)

    if isinstance(value, Result):
        parts = ("output", "artifacts", "transcript")
        return replace(value, **{name: inner(getattr(value, name)) for name in parts})
    if type(value) is dict:
        return {key: inner(part) for key, part in value.items()}
    if type(value) in (list, tuple):
        return list(map(inner, value))
    if inspect.isawaitable(value):
        return inner(wait_for(value, deadline - time.monotonic()))
    if isinstance(value, AsyncIterable):
        return inner(wait_for(_gathered(value, deadline), deadline - time.monotonic()))
    if isinstance(value, Iterator):
        return [inner(_in_time(part, deadline)) for part in value]
    return inner(value.result()) if isinstance(value, Future) else value


async def _gathered(parts: AsyncIterable[object], deadline: float) -> list[object]:
    return [_in_time(part, deadline) async for part in parts]


def _in_time(part: object, deadline: float) -> object:
    """Return `part`, or raise if the deadline has passed.

    Without this, an endless generator would fill the memory after its call was given up.
    """
    if time.monotonic() > deadline:
        raise DeadlineError
    return part
