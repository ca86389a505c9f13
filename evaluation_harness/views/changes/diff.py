"""Compare a goal's arms with their previous runs, or with their runs in a git revision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.gate import require_current
from evaluation_harness.decisions.recommendation import choose
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.errors import EvhError
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.text.phrasing import evh_command, grouped, listed, some_of
from evaluation_harness.views.changes.arm_diff import ArmDiffer
from evaluation_harness.views.changes.shapes import ArmDiff, DiffView, Direction, RecommendationDiff
from evaluation_harness.views.goals.goal import ArmStanding
from evaluation_harness.views.goals.scored import Recommended, ScoredGoal
from evaluation_harness.views.sources.facts import Facts, arms_named, require_known
from evaluation_harness.views.sources.live import LiveFacts

N_EXAMPLES = 10


def diff_view(
    facts: Facts,
    goal: str,
    against: str = PREVIOUS,
    arms: Sequence[str] = (),
    n_examples: int = N_EXAMPLES,
) -> DiffView:
    """Return what has changed in a goal since `against`: the previous runs, or a git revision.

    `arms` may hold patterns. The first `n_examples` of each arm's broken and fixed items come with
    their text.
    """
    if not isinstance(facts, LiveFacts):
        raise EvhError("a copy does not hold what a diff needs", "Run it in the project itself.")
    today = facts.goal(goal)
    record, board = today.record, today.boards[0]
    # A name such as `a@previous` is a fixed run, which has no earlier version of its own.
    known = facts.arm_names()
    own = [arm for arm in board.arms if arm in known]
    for arm in (named := arms_named(facts, goal, arms)):
        require_known(f"arm in the goal `{goal}` named", arm, own)
    past = facts.past(goal, against, named or own)
    not_compared, unchanged, new, pins = {}, [], [], {}
    for arm in named or own:
        if why := _why_not_current(today, arm) or past.lacking.get(arm):
            not_compared[arm] = why
        elif arm not in past.runs and against != PREVIOUS:
            new.append(arm)
        elif past.runs.get(arm) in (None, board.arms[arm].run):
            unchanged.append(arm)
        else:
            pins[arm] = f"{arm}@{past.runs[arm]}"
    # An arm that was edited and not yet run took part in the earlier recommendation.
    edited = {arm: f"{arm}@{board.arms[arm].run}" for arm in own if board.arms[arm].stale}
    earlier = pins | edited if against == PREVIOUS else pins
    both = facts.goal(goal, list(earlier.values()))
    differ = ArmDiffer(facts, today, both, against, n_examples)
    diffs = [differ.compare(arm, pin) for arm, pin in pins.items()]
    diffs.sort(key=lambda one: _worst_first(one, record.primary))
    diffs += map(differ.alone, new)
    diffs += map(_left_the_goal, () if named else past.removed)
    before = (
        _with_earlier_runs(today, both.boards[0], earlier)
        if against == PREVIOUS
        else past.recommended
    )
    after = today.view.recommendation
    return DiffView(
        goal=goal,
        title=record.title,
        dataset=record.settings[0].dataset,
        n_items=today.view.n_counted,
        against=against,
        commit=past.commit,
        primary=record.primary,
        confidence_level=record.decide.confidence_level,
        recommendation=RecommendationDiff(
            before.arm if before else None,
            after.arm if after else None,
            before.evidence if before else None,
            after.evidence if after else None,
            [a for one in today.view.cautions if one.kind == "absent_arm" for a in one.arms],
            after.shortfall if after else None,
        ),
        cautions=today.view.cautions,
        notes=[
            *facts.unmerged_note(goal, [f"{arm}@{against}" for arm in pins]),
            *past.notes,
            *_unscored_measures(today, [*pins, *unchanged, *new]),
        ],
        arms=diffs,
        not_compared=not_compared,
        unchanged=unchanged,
        measures=record.measures,
    )


def _unscored_measures(today: ScoredGoal, arms: Sequence[str]) -> list[str]:
    """Say which measures have no current scores, as after a rubric was edited and not run."""
    board, record = today.boards[0], today.record
    lacking = (
        (f"`{name}`", tuple(own))
        for name, measure in record.measures.items()
        if measure.type not in ("usage", "imported") and not measure.retired
        if (own := [f"`{arm}`" for arm in arms if not board.column(arm, name)])
    )
    return [
        f"There are no current scores on {listed(names)} for {some_of(list(own), 4)}. "
        f"Run {evh_command('run', '--goal', record.goal)}."
        for own, names in grouped(lacking).items()
    ]


def _left_the_goal(arm: ArmStanding) -> ArmDiff:
    figures = {name: (one.estimate, None) for name, one in arm.figures.items()}
    return ArmDiff(arm.arm, arm.run, None, figures=dict(figures))


def _why_not_current(today: ScoredGoal, arm: str) -> str | None:
    board, record = today.boards[0], today.record
    try:
        require_current(board, arm, record.goal, [record.primary], may_be_stale=False)
    except EvhError:
        return today.why_out(arm)
    return today.why_out(arm) if board.arms[arm].state == "partial" else None


def _with_earlier_runs(
    today: ScoredGoal, both: Board, pins: Mapping[str, str]
) -> Recommended | None:
    """Return what the goal would recommend with each compared arm back at its previous run."""
    arms = {
        arm: replace(both.arms[pins[arm]], stale=None) if arm in pins else both.arms[arm]
        for arm in today.boards[0].arms
    }
    record = today.record
    choice = choose(
        Standings(replace(both, arms=arms), record.primary, record.baseline, record.decide)
    )
    return Recommended.of(choice) if choice else None


def _worst_first(diff: ArmDiff, primary: str) -> tuple[int, int]:
    direction = diff.directions.get(primary, "unclear")
    return get_args(Direction).index(direction), (diff.n_fixed or 0) - (diff.n_broken or 0)
