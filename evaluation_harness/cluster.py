"""Connect to a Dask cluster and collect its results, for work that outgrows one machine."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evaluation_harness.errors import EvhError

CONNECT_TIMEOUT_S = 10
NO_WORKER_TIMEOUT_S = 30
_POLL_S = 1

# distributed ships few annotations, so its objects pass through untyped.
Client = Any
Future = Any


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """Connect to a scheduler, and yield a `distributed.Client` once it has a worker.

    The client's `get_executor()` returns a `concurrent.futures` Executor.
    """
    try:
        import distributed
    except ImportError:
        raise EvhError(
            "--scheduler needs Dask, which is not installed",
            "Run: pip install distributed",
        ) from None
    make_client: Any = distributed.Client
    try:
        client = make_client(_stated(address), timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise EvhError(
            "no Dask scheduler answers at that address",
            "Give --scheduler the address that `dask scheduler` prints, such as tcp://HOST:8786.",
            detail=f"{address}: {error}",
        ) from None
    try:
        require_workers(client)
        yield client
    finally:
        client.close()


def require_workers(client: Client) -> None:
    """Wait a limited time for a worker to join or restart, and raise if none does.

    Dask by itself would wait for ever.
    """
    deadline = time.monotonic() + NO_WORKER_TIMEOUT_S
    try:
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise EvhError(
                    f"the Dask scheduler has had no worker for {NO_WORKER_TIMEOUT_S} seconds",
                    "Start some with `dask worker ADDRESS`, and run the command again.",
                )
            time.sleep(_POLL_S / 4)
    except OSError as error:
        raise _lost(error) from None


def result_of(client: Client, future: Future) -> Any:
    """Wait for a task's result.

    Dask gives a dead worker's tasks to another worker. Any other loss raises EvhError.
    """
    while True:
        try:
            return future.result(timeout=_POLL_S)
        except TimeoutError:
            require_workers(client)
        except EvhError:
            raise
        except Exception as error:
            raise _lost(error) from None


def _stated(address: str) -> str:
    # Given no address, Dask would quietly start a cluster of its own.
    if not address.strip():
        raise ValueError("the address is empty")
    return address.strip().rstrip("/")


def _lost(error: Exception) -> EvhError:
    return EvhError(
        f"the Dask cluster could not do the work: {type(error).__name__}",
        "Check that the scheduler is up and that every worker has this version of evh, "
        "then run the command again.",
        detail=str(error)[:500],
    )
