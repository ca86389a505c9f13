"""Provides the place where an arm's calls run: this process's threads, or a Dask cluster."""

from __future__ import annotations

import os
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from evaluation_harness import cluster, usercode
from evaluation_harness.runs.threads import Threads
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.systems.building import build_system
from evaluation_harness.systems.secrets import environment_for, variables_of
from evaluation_harness.systems.system import Call, timed_out
from evaluation_harness.usercode.touches import Touch

_RESENT_TOUCHES = 256


class CallResult(NamedTuple):
    """The row that one call produced, and the file accesses seen so far."""

    row: OutputRow
    touches: Sequence[Touch]
    """The system's accesses to project files. In this process, it is one shared, growing list."""


@dataclass(frozen=True)
class Host:
    """What a `Runner` needs to make an arm's calls: an executor, a function and a timeout."""

    executor: Executor
    answer: Callable[[Call], CallResult]
    timeout: tuple[float, Callable[[Call], CallResult]] | None = None
    on_idle: Callable[[], object] = lambda: None


Hosting = Callable[[], AbstractContextManager[Host]]
"""A function that opens a `Host` for one turn of an arm's calls.

The arm's `setup` runs once, before the first turn, and serves all the turns.
"""


class LoadedArm:
    """An arm whose code is imported and whose settings are checked, but which is not yet called."""

    def __init__(
        self,
        project: Project,
        arm: Arm,
        entries: Sequence[Entry] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        environment = environment_for(arm.system.chat) if environment is None else environment
        self._watch = usercode.watching(project)
        with self._watch:
            self._system = build_system(self._watch, arm, environment, entries)
        self._is_started = False
        if arm.system.recorded:
            # Its capture is part of its version already.
            self._watch.touches.clear()

    @contextmanager
    def on_threads(self) -> Iterator[Host]:
        """Yield a host that calls the arm on this process's threads, and stop it afterwards."""
        with self.kept() as turn, turn() as host:
            yield host

    @contextmanager
    def kept(self) -> Iterator[Hosting]:
        """Keep the arm set up across several turns of calls, with other arms' turns in between."""
        try:
            yield self._turn
        finally:
            if self._is_started:
                self._is_started = False
                with self._watch:
                    self._system.stop()

    @contextmanager
    def _turn(self) -> Iterator[Host]:
        seconds = self._system.timeout_s
        with self._watch, Threads() as threads:
            if not self._is_started:
                self._system.start()
                self._is_started = True
            yield Host(threads, self._answer, (seconds, self._given_up) if seconds else None)

    def _answer(self, call: Call) -> CallResult:
        return CallResult(self._system.answer(call), self._watch.touches)

    def _given_up(self, call: Call) -> CallResult:
        return CallResult(timed_out(call, self._system.timeout_s or 0), self._watch.touches)


@dataclass(frozen=True)
class _Posting:
    """An arm as it is sent to a worker, which must find the project's code at the same path."""

    project: Project
    arm: str = field(repr=False)
    environment: dict[str, str] = field(repr=False)
    settings: dict[str, str | None] = field(repr=False)
    """The values here of the variables under the arm's `env`, which the worker must also use."""
    token: str
    batch: str
    """An id shared by arms that take turns. When another id arrives, their command has ended."""


@contextmanager
def on_cluster(client: cluster.Client, project: Project, arm: Arm) -> Iterator[Host]:
    """Yield a host that calls the arm on a Dask cluster's workers."""
    with kept_on_cluster(client, project) as hosting_of, hosting_of(arm)() as host:
        yield host


@contextmanager
def kept_on_cluster(client: cluster.Client, project: Project) -> Iterator[Callable[[Arm], Hosting]]:
    """Yield a function that gives each arm a `Hosting` on the cluster, for arms that take turns.

    A worker keeps each arm that it has set up until the block ends.
    """
    has_posted = False

    @contextmanager
    def turn(posting: _Posting) -> Iterator[Host]:
        nonlocal has_posted
        has_posted, executor = True, client.get_executor(pure=False)
        check = partial(cluster.require_workers, client)
        try:
            yield Host(executor, partial(_answer_on_worker, posting), on_idle=check)
        finally:
            with suppress(Exception):
                executor.shutdown(wait=False)

    def hosting_of(arm: Arm) -> Hosting:
        here = environment_for(arm.system.chat)
        environment = {name: here[name] for name in variables_of(arm.system)}
        settings = {name: os.environ.get(name) for name in arm.system.env}
        token = uuid.uuid4().hex
        return partial(
            turn, _Posting(project, arm.model_dump_json(), environment, settings, token, batch)
        )

    batch = uuid.uuid4().hex
    try:
        yield hosting_of
    finally:
        with suppress(Exception):
            if has_posted:
                client.run(_release_worker, on_error="ignore")


class _Worker:
    """The state of a Dask worker process.

    It hosts one arm at a time, because user code is given the whole process's working directory.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # A watch must be left by the thread that entered it.
        self._owner = ThreadPoolExecutor(1)
        self._stack = ExitStack()
        self._kept = ExitStack()
        self._turns: dict[str, Hosting] = {}
        self._batch = ""
        self._hosted: tuple[str, Host] | None = None
        self._n_reported = 0

    def host(self, posting: _Posting) -> Host:
        with self._lock:
            if self._hosted is None or self._hosted[0] != posting.token:
                self._hosted, self._n_reported = None, 0
                self._hosted = (posting.token, self._owner.submit(self._load, posting).result())
            return self._hosted[1]

    def to_report(self, touches: Sequence[Touch]) -> list[Touch]:
        """Return the touches that are not yet sent, preceded by the last few that were.

        Those are repeated because an answer can be lost when its worker dies.
        """
        with self._lock:
            start, self._n_reported = max(self._n_reported - _RESENT_TOUCHES, 0), len(touches)
            return list(touches[start : self._n_reported])

    def release(self) -> None:
        self._hosted = None
        self._owner.submit(self._let_go)

    def _let_go(self) -> None:
        self._turns = {}
        with self._kept:
            self._stack.close()

    def _load(self, posting: _Posting) -> Host:
        if posting.batch != self._batch:
            self._batch = posting.batch
            self._let_go()
        self._stack.close()
        self._stack.callback(_set_variables, {n: os.environ.get(n) for n in posting.settings})
        _set_variables(posting.settings)
        if posting.token not in self._turns:
            project, arm = Project.at(posting.project.root), Arm.model_validate_json(posting.arm)
            loaded = LoadedArm(project, arm, (), posting.environment)
            self._turns[posting.token] = self._kept.enter_context(loaded.kept())
        return self._stack.enter_context(self._turns[posting.token]())


_WORKER = _Worker()


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _answer_on_worker(posting: _Posting, call: Call) -> CallResult:
    # The deadline is kept here, since a call may wait in the scheduler's queue for any time.
    host = _WORKER.host(posting)
    try:
        answer = host.executor.submit(host.answer, call).result(host.timeout and host.timeout[0])
    except TimeoutError:
        assert host.timeout is not None
        answer = host.timeout[1](call)
    return CallResult(answer.row, _WORKER.to_report(answer.touches))


def _release_worker() -> None:
    _WORKER.release()
