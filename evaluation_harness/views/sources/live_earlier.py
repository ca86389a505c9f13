"""Read the earlier runs of a goal's arms from a live project.

Their rows line up with those of the goal's own board, in an order that identifies no hidden item.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from evaluation_harness.decisions.board import Board
from evaluation_harness.evidence.boards import read_board
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.runs import Run
from evaluation_harness.views.goals.earlier_runs import EarlierRuns, run_name
from evaluation_harness.views.privacy.anonymous import published_order


def read_earlier_runs(
    evidence: Evidence,
    goal: Goal,
    reference: Reference | None,
    deciding: Board,
    *,
    most: int,
    rows: Callable[[], tuple[list[int], dict[int, list[str]]]],
) -> EarlierRuns:
    """Return up to `most` earlier runs of each arm on the deciding board, with their scores.

    `rows` returns the positions of the named items, and the keys by which the others are sorted.
    """
    dataset = evidence.dataset(goal.dataset)
    own = {arm: evidence.runs_by_id.get(one.run or "") for arm, one in deciding.arms.items()}
    kept: dict[str, list[Run]] = {}
    n_left_out: dict[str, int] = {}
    for arm, run in own.items():
        # An arm that the goal names as `ARM@RUN` is one run, and has no others.
        before = evidence.before(run) if run and run.arm == arm else []
        # A run on other items, under the dataset's name, has no rows here.
        usable = [one for one in before if one.dataset_sha256 == dataset.sha256]
        kept |= {arm: usable[:most]} if usable[:most] else {}
        n_left_out |= {arm: len(usable) - most} if len(usable) > most else {}
    if not kept:
        return replace(EarlierRuns.none(deciding), n_left_out=n_left_out)
    earlier = {run_name(arm, run.run): run for arm, runs in kept.items() for run in runs}
    both = read_board(evidence, goal, dataset, reference, own | earlier)
    goals_own = replace(both, arms={name: both.arms[name] for name in own})
    board = replace(both, arms={name: both.arms[name] for name in earlier}, groups=None)
    board = board.take(published_order(goals_own, *rows(), beside=board))
    return EarlierRuns(
        board, {arm: [r.run for r in runs] for arm, runs in kept.items()}, n_left_out
    )
