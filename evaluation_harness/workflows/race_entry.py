"""Decide whether a goal can be raced, and in which order a race takes its items."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from evaluation_harness.decisions.board import OBSERVED, Board, Column
from evaluation_harness.decisions.race import FIRST_LOOK, NoRace, looks, why_no_race
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.evidence.boards import read_board
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.measures.imported import Imported
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.rows import Entry

NO_RACE = "No arm can be stopped, since {}. So every arm runs on every item."

_WHY: dict[NoRace, str] = {
    "grouped": "the dataset is grouped, and no exact test compares arms on groups",
    "not_a_mean": "no audited test compares two arms on `{}`, which is not a mean",
    "no_range": "`{}` has no range, so no interval on it can decide",
    "retired": "`{}` is retired",
}
_UNVALIDATED = "the judge of `{}` is not validated, which `evh judge-validate` does"


def race_order(entries: Sequence[Entry]) -> list[int]:
    """Return the items' positions in a random order, which is the same for every arm and race.

    It differs from a trial's order, because arms get tuned on a trial's items. It depends on each
    item's text, so that nobody can work out a hidden item's position from its id.
    """
    keys = [digest(["race", entry["item"], entry["sha256"]]) for entry in entries]
    return sorted(range(len(entries)), key=keys.__getitem__)


def standings_of(evidence: Evidence, goal: Goal) -> Standings:
    dataset = evidence.dataset(goal.dataset)
    runs = {arm: evidence.run_for_goal(arm, goal.dataset) for arm in evidence.arms_of(goal)}
    board = read_board(evidence, goal, dataset, find_gold(evidence.project, dataset), runs)
    return Standings(board, goal.primary, goal.baseline, goal.decide)


def obstacle(evidence: Evidence, standings: Standings, goal: Goal) -> str | None:
    """Return why no arm can be stopped, as far as is known before any call, or else None."""
    board, primary = standings.board, goal.primary
    source = goal.measures.get(board.scales[primary].column)
    if len(board.arms) < 2:
        return "the goal has only one arm"
    if not looks(board.n_items):
        return f"the first look is after {FIRST_LOOK} items, and the dataset has no more"
    if isinstance(goal.measures.get(primary), Corrected):
        return f"`{primary}` reads people's grades, which are given after the run"
    if isinstance(source, Imported):
        return f"`{primary}` is imported, so a run gives no score on it"
    if isinstance(source, Judge) and not any(v.passed for v in evidence.validations(source)):
        return _UNVALIDATED.format(primary)
    if found := obstacle_in_scores(goal, board, standings.columns(primary)):
        return found
    why = why_no_race(board.scales[primary], is_grouped=board.groups is not None)
    may_be_bools = why == "no_range" and source is not None and source.is_pass_fail is None
    return _WHY[why].format(primary) if why and not may_be_bools else None


def obstacle_in_scores(goal: Goal, board: Board, columns: Mapping[str, Column]) -> str | None:
    """Return why these scores on the primary measure cannot stop any arm, or else None."""
    scored = [column for column in columns.values() if (column.gaps == OBSERVED).any()]
    if any(column.fault for column in scored):
        return f"the model that judged `{goal.primary}` is not the one that was validated"
    why = why_no_race(board.scales[goal.primary], is_grouped=board.groups is not None)
    return _WHY[why].format(goal.primary) if why and scored else None
