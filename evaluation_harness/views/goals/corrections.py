"""Set an arm's figure on a cheap measure beside people's grades and the corrected figure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from evaluation_harness.decisions.metrics import Figure, Metric, metric_of
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.views.goals.shapes import GoalRecord


@dataclass(frozen=True)
class Correction:
    """One arm's three figures for a corrected measure, and the cheap measure's bias."""

    cheap: Figure
    people: Metric
    """The figure from the graded items alone."""
    corrected: Figure
    bias: float | None
    """The cheap figure minus the corrected one. None if scales differ or many grades are missing.
    """


def corrections_of(
    record: GoalRecord, standings: Standings, arm: str, figures: Mapping[str, Figure]
) -> dict[str, Correction]:
    """Return a `Correction` for each corrected measure on which the arm has a figure."""
    found = {}
    for name, measure in record.measures.items():
        if not measure.grading or not figures.keys() >= {name, measure.grading.of}:
            continue
        cheap, corrected = figures[measure.grading.of], figures[name]
        if corrected.estimate is None or (sample := standings.counted(arm, name)) is None:
            continue
        other = record.measures[measure.grading.of]
        is_alike, bias = (other.range, other.better) == (measure.range, measure.better), None
        if is_alike and cheap.estimate is not None and not corrected.lacks_many:
            bias = cheap.estimate - corrected.estimate
        people = metric_of(sample.grades_alone(), record.level_of(name))
        found[name] = Correction(cheap, people, corrected, bias)
    return found
