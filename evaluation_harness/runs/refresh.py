"""Tracks how far a `run --fresh` has got, so that a later command can finish it.

Each goal's progress is a small file under `.evh/fresh/`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evaluation_harness.errors import EvhError
from evaluation_harness.store.changes import Change
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run
from evaluation_harness.store.stored import entries_of
from evaluation_harness.store.writing import write_file

_FOLDER = "fresh"

Pair = tuple[str, str]
"""An arm and a dataset."""


def follow_arms(change: Change, name_of: Callable[[str, str], str | None]) -> None:
    """Add to `change` the updates that a rename or a removal needs in each goal's progress file.

    `name_of` takes an arm and a dataset, and returns the arm's new name, or None if the pair is
    removed.
    """
    for path in entries_of(change.project.scratch / _FOLDER, "*.json"):
        saved = _read_progress(change.project, path)
        left = [[new, on, number] for arm, on, number in saved if (new := name_of(arm, on))]
        change.write(path, canonical_json(left))


class Refresh:
    """The arms and datasets of one goal that a `--fresh` has yet to finish.

    Creating this object writes nothing.
    """

    def __init__(self, project: Project, goal: str, runs: Sequence[Run]) -> None:
        self._project, self._runs = project, runs
        self._path = project.inside(project.scratch / _FOLDER / f"{file_name(goal)}.json")
        saved = _read_progress(project, self._path) if self._path.exists() else []
        # For each pair, the number of its last run before the `--fresh`.
        self._after: dict[Pair, int] = {(arm, dataset): number for arm, dataset, number in saved}
        self._inherited = set(self._after)

    def ask(self, pairs: Collection[Pair]) -> None:
        """Mark these pairs for a fresh run. If this repeats a stopped `--fresh`, keep its work."""
        is_repeat = self._after.keys() == set(pairs) or any(map(self.is_unfinished, pairs))
        for pair in pairs:
            if is_repeat and pair in self._after:
                continue
            own = self._runs_of(pair)
            fresh = max((at for at, run in enumerate(own) if run.fresh), default=len(own))
            if own[fresh:] and all(run.completeness == "PARTIAL" for run in own[fresh:]):
                self._after[pair] = own[fresh].number - 1
                self._inherited.add(pair)
            else:
                self._after[pair] = max((run.number for run in own), default=0)
                self._inherited.discard(pair)

    def goes_on(self, pairs: Collection[Pair]) -> bool:
        """Return whether an earlier command began to refresh any of these pairs."""
        return not self._inherited.isdisjoint(pairs)

    def is_waiting(self, pair: Pair) -> bool:
        """Return whether the pair's fresh run has yet to start, so its next run reuses nothing."""
        return pair in self._after and not any(run.fresh for run in self._since(pair))

    def is_unfinished(self, pair: Pair) -> bool:
        if pair not in self._after:
            return False
        return self.is_waiting(pair) or self._since(pair)[-1].completeness == "PARTIAL"

    def save(self, finished: Collection[Pair] = ()) -> None:
        """Write the progress file without the `finished` pairs, or delete it if none are left."""
        left = [[*pair, number] for pair, number in self._after.items() if pair not in finished]
        if left:
            write_file(self._project, self._path, canonical_json(left))
        else:
            self._path.unlink(missing_ok=True)

    def _since(self, pair: Pair) -> list[Run]:
        return [run for run in self._runs_of(pair) if run.number > self._after[pair]]

    def _runs_of(self, pair: Pair) -> list[Run]:
        return [run for run in self._runs if (run.arm, run.dataset) == pair]


def _read_progress(project: Project, path: Path) -> list[tuple[str, str, int]]:
    """Read a progress file, whose rows each hold an arm, a dataset and a run's number.

    A damaged file is refused, since ignoring it would reuse the outputs that `--fresh` set aside.
    """
    try:
        return TypeAdapter(list[tuple[str, str, int]]).validate_json(path.read_bytes(), strict=True)
    except ValidationError:
        raise EvhError(
            "this record of an unfinished `run --fresh` is damaged",
            "Delete it. Then run the goal with --fresh again, if you still want fresh outputs.",
            file=project.relative(path),
        ) from None
