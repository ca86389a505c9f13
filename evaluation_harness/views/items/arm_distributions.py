"""Compute the distributions of an arm's scores, usage and output lengths on a goal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluation_harness.decisions.board import GAPS, OBSERVED, Column, Gap
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.distribution import Distribution, Values
from evaluation_harness.views.items.wording import GAP_WORDS
from evaluation_harness.views.privacy.text import Guarded, Name, Shown, Withheld
from evaluation_harness.views.privacy.wall import NOTICE

USAGE = ("latency_ms", "cost_usd", "tokens_in", "tokens_out", "turns", "tool_call_count")


@dataclass(frozen=True)
class ArmDistributions:
    """An arm's distributions over its answers on the deciding dataset, counting each replicate."""

    goal: Name
    run: Name
    scores: dict[Name, Distribution]
    """A distribution for each measure that scores single answers."""
    usage: dict[Name, Distribution]
    """A distribution for each usage figure that some answer has."""
    output_length: Guarded[Distribution]
    """The distribution of the outputs' lengths, in characters."""


def arm_distributions(goal: GoalView, arm: ArmAnswers) -> ArmDistributions:
    scores, usage = {}, {}
    for name, column in arm.columns.items():
        scale = arm.standings.board.scales[name]
        if name in goal.measures and goal.measures[name].type == "usage":
            usage[name] = _of_cells(column)
        elif name in goal.measures and scale.kind == "mean" and not scale.draw:
            scores[name] = _of_cells(column)
    for name in (one for one in arm.outputs.usage if one not in usage):
        usage[name] = _of_named(arm, arm.outputs.usage[name], "unknown")
    known = {name: usage[name] for name in USAGE if name in usage and usage[name].n_known}
    return ArmDistributions(goal.goal, arm.run, scores, known, _output_length(arm))


def _of_cells(column: Column) -> Distribution:
    codes, counts = np.unique(column.gaps[column.gaps != OBSERVED], return_counts=True)
    unknown = {
        GAP_WORDS[GAPS[c - 1]]: n for c, n in zip(codes.tolist(), counts.tolist(), strict=True)
    }
    return Values(column.values[column.gaps == OBSERVED], unknown).distribution()


def _output_length(arm: ArmAnswers) -> Guarded[Distribution]:
    outputs = arm.outputs.outputs
    if isinstance(outputs, Withheld):
        return outputs
    pairs = zip(outputs.value, arm.texts, strict=False)
    lengths = [None if given is None or NOTICE in text else len(text) for given, text in pairs]
    return Shown(_of_named(arm, lengths, "no output that may be shown"))


def _of_named(arm: ArmAnswers, cells: Sequence[float | None], otherwise: str) -> Distribution:
    """Return the distribution of `cells`, which has a value for each answer to a named item.

    The answers to other items are only counted, as hidden.
    """
    values = np.array(cells[: arm.n_named * arm.replicates], dtype=np.float64)
    failures, unknown = arm.outputs.failures, Counter[str]()
    was_stopped = arm.standings.board.arms[arm.arm].state == "stopped_early"
    no_call: Gap = "not_reached" if was_stopped else "absent"
    for place in np.flatnonzero(np.isnan(values)).tolist():
        failure = GAP_WORDS[no_call if failures.get(place) == "not run" else "error"]
        unknown[failure if place in failures else otherwise] += 1
    unknown["hidden"] = (arm.standings.board.n_items - arm.n_named) * arm.replicates
    return Values(values[~np.isnan(values)], unknown).distribution()
