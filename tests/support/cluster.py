"""A real Dask scheduler and its worker processes, on loopback only."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from evaluation_harness.cluster import connect

# The `dask scheduler` command would also open its status pages on every interface.
SCHEDULER = """
import asyncio, sys
from distributed import Scheduler

async def main():
    async with Scheduler(
        host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0",
        scheduler_file=sys.argv[1],
    ) as scheduler:
        await scheduler.finished()

asyncio.run(main())
"""

WORKER = """
import asyncio, sys
from distributed import Worker

async def main():
    async with Worker(
        sys.argv[1], host="127.0.0.1", nthreads=int(sys.argv[2]), dashboard=False,
        dashboard_address="127.0.0.1:0", local_directory=".", death_timeout=60,
    ) as worker:
        await worker.finished()

asyncio.run(main())
"""


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    """Each is the worker itself, with no nanny to restart it: `kill()` loses it for good."""


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def dask_cluster(folder, workers=2, threads=1):
    """The processes work in `folder`, away from the project, and log to `cluster.log` there."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        log = stack.enter_context((folder / "cluster.log").open("wb"))

        def start(script, *arguments):
            command = [sys.executable, "-P", "-c", script, *map(str, arguments)]
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start(SCHEDULER, "scheduler.json")
        address = wait_until(lambda: _address_in(folder / "scheduler.json"))
        processes = [start(WORKER, address, threads) for _ in range(workers)]
        if workers:
            with connect(address) as client:
                client.wait_for_workers(workers, timeout=120)
        yield Cluster(address, scheduler, processes)


def _address_in(file):
    try:
        return json.loads(file.read_text())["address"]
    except (FileNotFoundError, ValueError):
        return None
