"""A goal's history, as every surface shows it and as a copy stores it."""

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
    """Why a run has no figure on a measure."""

    code: UnscoredCode
    text: Phrase


@dataclass(frozen=True)
class HistoryRun:
    arm: Name
    run: Name
    commit: Name | None
    dirty: bool | None
    started_at: datetime
    current: bool
    """Whether the goal counts this run for its arm today."""
    stale: Phrase | None
    imported_from: Name | None
    metrics: dict[Name, Metric]
    """With a gate's denominators: an unanswered item is missing."""
    figures: dict[Name, Figure]
    """What every page and table shows, usage included: an unanswered item counts as worst."""
    unscored: dict[Name, Unscored]
    previous: Name | None
    """The whole run before this one, passing over the runs that it retries."""
    retries: Name | None
    """The run that this one retries or resumes."""
    changed: Shown[list[str]]
    """The settings and files that differ from `previous`; if withheld, only their kinds."""
    change: Shown[str]
    """The same in a line, with short values, or else why nothing is listed."""
    other_datasets: dict[Name, int]
    """How many runs of this arm are not in the history, since they are on other items."""


@dataclass(frozen=True)
class LeftOut:
    """An arm's runs that are not in the history."""

    arm: Name
    dataset: Name
    reason: LeftOutReason
    n_runs: int


@dataclass(frozen=True)
class History:
    goal: Name
    dataset: Name
    arms: list[Name]
    runs: list[HistoryRun]
    """Oldest first."""
    left_out: list[LeftOut]

    def of(self, arms: Collection[str]) -> Self:
        """Only these arms' part."""
        return replace(
            self,
            arms=list(arms),
            runs=[run for run in self.runs if run.arm in arms],
            left_out=[one for one in self.left_out if one.arm in arms],
        )

    def by_arm(self) -> dict[Name, list[HistoryRun]]:
        """Each arm's runs, oldest first. An arm may have none."""
        found: dict[str, list[HistoryRun]] = {arm: [] for arm in self.arms}
        for run in self.runs:
            found[run.arm].append(run)
        return found
