"""The system of a `callable` arm, which calls a sync or async Python function of the project."""

from __future__ import annotations

import copy
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from evaluation_harness import usercode
from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.systems.lazy_results import DeadlineError, finished
from evaluation_harness.systems.result import Result
from evaluation_harness.systems.system import (
    Call,
    System,
    amount,
    answered,
    failed,
    timed_out,
    token_count,
    with_transcript,
)

if TYPE_CHECKING:
    from evaluation_harness.systems.event_loop import EventLoop


class FunctionSystem(System):
    """Calls a user's function for each item. It must be built and started inside its watch."""

    timeout_s: float

    def __init__(self, watch: usercode.Watch, arm: Arm) -> None:
        system = arm.system
        assert system.callable is not None
        self.timeout_s = system.timeout_s
        self._watch = watch
        self._params = arm.params
        self._state: dict[str, object] = {}
        self._loop: EventLoop | None = None
        self._loop_lock = threading.Lock()
        self._function = usercode.load_function(watch.project, system.callable)
        self._setup = None
        keywords = [*arm.params]
        if system.setup:
            self._setup = usercode.load_function(watch.project, system.setup)
            _check_arguments(system.setup, self._setup, [], keywords)
            keywords.append("state")
        _check_arguments(system.callable, self._function, ["input"], keywords)

    def start(self) -> None:
        if self._setup is None:
            return
        try:
            state = self._setup(**copy.deepcopy(self._params))
            if inspect.isawaitable(state):
                state = self._event_loop().wait_for(state, None)
        except (Exception, SystemExit) as error:
            problem = f"the arm's `setup` raised {type(error).__name__}"
            raise usercode.blame(self._watch.project, error, problem, "Correct it.") from None
        self._state = {"state": state}

    def answer(self, call: Call) -> OutputRow:
        # Copies, so that a call which changes its arguments cannot change another's.
        item_input = call.input if type(call.input) is str else copy.deepcopy(call.input)
        params = copy.deepcopy(self._params) if self._params else {}
        started = time.perf_counter()
        try:
            returned = self._watch.call(self._invoke, item_input, params)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if isinstance(error, DeadlineError):
                return timed_out(call, self.timeout_s)
            detail = usercode.describe(self._watch.project, error)
            return failed(call, type(error).__name__, detail)
        latency_ms = round((time.perf_counter() - started) * 1000, 4)
        if isinstance(returned, Result):
            return with_transcript(_row_of_result(call, returned, latency_ms), returned.transcript)
        return answered(call, returned, latency_ms=latency_ms)

    def stop(self) -> None:
        self._state = {}
        if self._loop:
            self._loop.close()

    def _invoke(self, item_input: object, params: Mapping[str, object]) -> object:
        deadline = time.monotonic() + self.timeout_s
        returned = self._function(item_input, **params, **self._state)
        return returned if type(returned) is str else finished(returned, self._wait_for, deadline)

    def _wait_for(self, awaitable: Awaitable[object], timeout_s: float) -> object:
        return self._event_loop().wait_for(awaitable, timeout_s)

    def _event_loop(self) -> EventLoop:
        with self._loop_lock:
            if self._loop is None:
                from evaluation_harness.systems.event_loop import EventLoop

                self._loop = EventLoop()
            return self._loop


def _row_of_result(call: Call, result: Result, latency_ms: float) -> OutputRow:
    usage = {
        "cost_usd": amount(result.cost_usd),
        "tokens_in": token_count(result.tokens_in),
        "tokens_out": token_count(result.tokens_out),
    }
    for name, value in usage.items():
        if value is None and getattr(result, name) is not None:
            number = "a number" if name == "cost_usd" else "a whole number"
            return failed(call, "bad Result", f"`{name}` must be {number}, 0 or more", **usage)
    if not isinstance(result.artifacts, Mapping | None):
        return failed(call, "bad Result", "`artifacts` must be a dict", **usage)
    return answered(call, result.output, result.artifacts, latency_ms=latency_ms, **usage)


def _check_arguments(
    reference: str, function: Callable[..., Any], positional: list[str], keywords: list[str]
) -> None:
    """Raise if the function's signature does not accept these arguments.

    A mismatch would fail every item in the same way, so it is reported as an error in the arm.
    """
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(*positional, **dict.fromkeys(keywords))
    except TypeError as error:
        arguments = ", ".join([*positional, *(f"{name}=…" for name in keywords)])
        raise EvhError(
            f"`{reference}` cannot be called with ({arguments}): {error}",
            "Make its parameters match the arm's `params`; `**params` accepts any.",
        ) from None
