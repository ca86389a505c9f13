"""Work out what people should grade for a goal: which arms' outputs, and on what scale."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.labels.choices import PASS_FAIL
from evaluation_harness.labels.outputs import ArmOutputs, outputs_of
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.measures import UNIT_RANGE, Better, Ends
from evaluation_harness.store.runs import RunOfRevision
from evaluation_harness.text.phrasing import evh_command, grouped, listed

_MOST_STEPS = 10


@dataclass(frozen=True)
class GoalOutputs:
    """The outputs to be graded for a goal, with warnings about the arms that were left out."""

    arms: list[ArmOutputs]
    baseline: ArmOutputs | None
    """The baseline's outputs, if the others are compared with them. It is then not in `arms`."""
    warnings: list[str]


def read_goal_outputs(
    evidence: Evidence, name: str, goal: Goal, dataset: str, *, compares: bool
) -> GoalOutputs:
    """Read the outputs of the runs that count for the goal, and warn of arms that have none."""
    found, reasons = {}, []
    for arm in evidence.arms_of(goal):
        outputs = _outputs_or_reason(evidence, arm, dataset)
        if isinstance(outputs, str):
            reasons.append((f"`{arm}`", outputs))
        else:
            found[arm] = outputs
    warnings = [f"Left out {listed(arms)}: {why}." for why, arms in grouped(reasons).items()]
    baseline = found.pop(str(goal.baseline), None) if compares else None
    if not found or (compares and not baseline):
        whose = "the baseline and another arm" if compares else "an arm"
        raise EvhError(
            "\n".join([f"the goal `{name}` needs current outputs of {whose} to grade", *warnings]),
            f"Make them with {evh_command('run', '--goal', name)}, or import them with outputs.",
        )
    return GoalOutputs(list(found.values()), baseline, warnings)


def _outputs_or_reason(evidence: Evidence, arm: str, dataset: str) -> ArmOutputs | str:
    run = evidence.run_for_goal(arm, dataset)
    if run is None:
        return "not run"
    if isinstance(run, RunOfRevision):
        return "only git holds the run, and grades must cite one in data/runs"
    if evidence.can_be_scored(arm, run):
        outputs = outputs_of(evidence.project, run)
        return outputs if outputs.by_item else "the run holds no outputs"
    stale = evidence.staleness(run)
    return f"stale, since {stale}" if stale else "the run is not finished"


def grade_choices(goals: Iterable[Goal], measure: str | None) -> tuple[tuple[str, ...], str]:
    """Return the choices for grading an output, and a note on the scale for the grader."""
    scales = {scale for goal in goals for scale in islice(_grade_scales(goal, measure), 1)}
    if len(scales) > 1:
        return (), ""
    if not (scale := next(iter(scales), None)):
        return PASS_FAIL, ""
    (low, high), better = scale
    which = f"Lower is better: {low:g} is the best grade." if better == "lower" else ""
    if low % 1 == high % 1 == 0 and 1 < high - low <= _MOST_STEPS:
        return tuple(map(str, range(int(low), int(high) + 1))), which
    return (), f"Grade each output with a number from {low:g} to {high:g}. {which}".rstrip()


def _grade_scales(goal: Goal, first: str | None) -> Iterator[tuple[Ends, Better] | None]:
    """Yield the range and direction of each measure that reads grades, most important first.

    None stands for a pass-or-fail scale.
    """
    names = dict.fromkeys([first or goal.primary, *goal.measures])
    for name in names:
        if isinstance(measure := goal.measures[name], Corrected):
            source = goal.source_of(name)
            ends = measure.figure_ends(source)
            is_judged = not measure.range and isinstance(source, Judge) and source.range
            yield (ends, goal.better_of(name)) if is_judged or ends != UNIT_RANGE else None
    for name in names:
        if isinstance(measure := goal.measures[name], Judge) and not measure.compares:
            yield measure.range and (measure.range, measure.better)
