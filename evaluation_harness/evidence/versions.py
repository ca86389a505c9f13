"""Count the versions of arms tried on a goal's dataset, since tuning on it inflates scores."""

from __future__ import annotations

from collections.abc import Hashable

from evaluation_harness.evidence.current import Evidence
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.runs import Run


def count_other_versions(evidence: Evidence, goal: Goal) -> int:
    """Count the versions of any arm run on the goal's dataset, besides those the goal counts.

    A retry, a resumption or a `--fresh` of the same code and settings is not another version.
    """
    counted = (evidence.run_for_goal(arm, goal.dataset) for arm in evidence.arms_of(goal))
    runs = [r for r in evidence.runs if r.dataset == goal.dataset and r.outputs_sha256]
    retried = {run.parent for run in runs}
    tried = {_version(run) for run in runs if run.run not in retried}
    return len(tried - {_version(run) for run in counted if run})


def _version(run: Run) -> Hashable:
    if system := run.system:
        return system.sha256, frozenset(system.files.items()), frozenset(system.env.items())
    return run.arm, run.outputs_sha256, run.numbers_sha256
