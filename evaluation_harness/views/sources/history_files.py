"""Write and read the files that hold a history's published scores, in a site or a copy."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from itertools import count, takewhile

from evaluation_harness.store.names import file_name
from evaluation_harness.views.history.tallies import RunTallies
from evaluation_harness.views.sources.packing import Read, pack, unpack

_ENTRIES_A_FILE = 50_000
# The fixed overhead of a tally, counted in entries.
_ENTRIES_A_TALLY = 10


def tally_files(goal: str, runs: Iterable[RunTallies]) -> Iterator[tuple[str, bytes]]:
    """Yield the path and bytes of each file of a goal's tallies.

    Each file holds many runs, because hosts limit the number of files.
    """
    for number, batch in enumerate(_batches(runs)):
        yield _path(goal, number), pack(batch)


def read_tallies(read: Read, files: Container[str], goal: str) -> Iterator[RunTallies]:
    """Yield the tallies that `tally_files` wrote. `files` holds the paths that `read` can open."""
    for path in takewhile(files.__contains__, (_path(goal, number) for number in count())):
        yield from unpack(read, path, list[RunTallies])


def _path(goal: str, number: int) -> str:
    return f"scores/{file_name(goal)}/history/{number}.json"


def _batches(runs: Iterable[RunTallies]) -> Iterator[list[RunTallies]]:
    batch: list[RunTallies] = []
    size = 0
    for run in runs:
        batch.append(run)
        size += sum(tally.n_entries + _ENTRIES_A_TALLY for tally in run.measures.values())
        if size >= _ENTRIES_A_FILE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
