"""Detects that an arm was renamed, from the ids of its runs, which never change."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.store.run_writing import id_ending, id_stem
from evaluation_harness.store.runs import Run


def was_made_as(run: Run, arm: str) -> bool:
    """Return whether the run's arm had this name when it ran.

    An id from the first release holds only the stem of the name, so only that is compared.
    """
    if run.ordered_at:
        return run.run.endswith(id_ending(arm, run.dataset, run.number, run.ordered_at))
    return run.run.split("-", 2)[-1].rpartition("-")[0] == id_stem(arm)


def renamed_to(runs: Sequence[Run], arm: str) -> set[str]:
    """Return the other arms that have a run which was made under this arm's name."""
    return {r.arm for r in runs if was_made_as(r, arm) and not was_made_as(r, r.arm)}
