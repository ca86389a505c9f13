"""The types that hold a goal's history, as every surface shows it and as a copy stores it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

from evaluation_harness.decisions.metrics import Figure, Metric
from evaluation_harness.views.privacy.text import Name, Phrase, Shown

UnscoredCode = Literal["not_scored", "not_graded", "no_values", "awaits_grades"]
LeftOutReason = Literal["other_dataset", "changed_dataset", "not_whole"]


@dataclass(frozen=True)
class Unscored:
    """The reason that a run has no figure on a measure."""

    code: UnscoredCode
    text: Phrase


@dataclass(frozen=True)
class HistoryRun:
    """One complete run in a history, with its figures and what changed since the previous one."""

    arm: Name
    run: Name
    commit: Name | None
    dirty: bool | None
    started_at: datetime
    current: bool
    """Whether this is the run that the goal currently counts for its arm."""
    stale: Phrase | None
    imported_from: Name | None
    metrics: dict[Name, Metric]
    """The measures as a gate counts them, where an unanswered item is missing."""
    figures: dict[Name, Figure]
    """The figures that pages and tables show, including usage. An unanswered item counts as worst.
    """
    unscored: dict[Name, Unscored]
    previous: Name | None
    """The complete run before this one, skipping the runs that this one retries."""
    retries: Name | None
    """The run that this one retries or resumes."""
    changed: Shown[list[str]]
    """The settings and files that differ from `previous`, or only their kinds if withheld."""
    change: Shown[str]
    """The changes in one line, with short values, or else the reason that none is listed."""
    other_datasets: dict[Name, int]
    """The number of this arm's runs that are left out for being on other items, by dataset."""


@dataclass(frozen=True)
class LeftOut:
    """A count of an arm's runs that are not in the history, for one dataset and reason."""

    arm: Name
    dataset: Name
    reason: LeftOutReason
    n_runs: int


@dataclass(frozen=True)
class History:
    """The complete runs of some arms on a goal's deciding dataset."""

    goal: Name
    dataset: Name
    arms: list[Name]
    runs: list[HistoryRun]
    """The runs of all the arms, oldest first."""
    left_out: list[LeftOut]

    def of(self, arms: Collection[str]) -> Self:
        """Return the history of only these arms."""
        return replace(
            self,
            arms=list(arms),
            runs=[run for run in self.runs if run.arm in arms],
            left_out=[one for one in self.left_out if one.arm in arms],
        )

    def by_arm(self) -> dict[Name, list[HistoryRun]]:
        """Return each arm's runs, oldest first. An arm may have none."""
        found: dict[str, list[HistoryRun]] = {arm: [] for arm in self.arms}
        for run in self.runs:
            found[run.arm].append(run)
        return found
