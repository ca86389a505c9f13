"""Write a note for each arm of a goal whose latest run is stale."""

from __future__ import annotations

from contextlib import suppress

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.store.goals import GOALS
from evaluation_harness.store.project import Project

# What cannot be read is already a finding of an earlier stage.
_UNREADABLE = (EvhError, OSError, ValueError, LookupError, TypeError)


def notes_on_stale_runs(project: Project) -> list[str]:
    evidence, notes = Evidence(project), []
    for arm, dataset in _evaluated(evidence):
        with suppress(*_UNREADABLE):
            runs = evidence.runs_of(arm, dataset)
            if runs and (why := evidence.staleness(runs[-1])):
                notes.append(f"The latest run of `{arm}` on `{dataset}` is stale, since {why}.")
    return notes


def _evaluated(evidence: Evidence) -> list[tuple[str, str]]:
    """Return each (arm, dataset) that a goal evaluates. Names such as `ARM@RUN` are left out."""
    pairs: set[tuple[str, str]] = set()
    with suppress(*_UNREADABLE):
        for name in GOALS.names(evidence.project):
            with suppress(*_UNREADABLE):
                goal = GOALS.read(evidence.project, name)
                arms = evidence.known_arms.intersection(evidence.arms_of(goal))
                pairs.update((arm, dataset) for arm in arms for dataset in goal.datasets)
    return sorted(pairs)
