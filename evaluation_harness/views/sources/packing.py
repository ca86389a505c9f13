"""Serialise facts to JSON files and read them back, as sites and copies store a goal's scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from evaluation_harness.decisions.board import (
    GAPS,
    ArmSource,
    ArmState,
    Board,
    BoardArm,
    Column,
    Fault,
    Gap,
    Scale,
)
from evaluation_harness.decisions.classes import Classes
from evaluation_harness.decisions.order_effect import OrderEffect
from evaluation_harness.errors import EvhError
from evaluation_harness.store.names import file_name
from evaluation_harness.store.stored import FORMAT, check_format
from evaluation_harness.views.goals.earlier_runs import EarlierRuns, run_name
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.goals.shapes import GoalRecord, PolicyRecord

T = TypeVar("T")
Read = Callable[[str], bytes]
_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class _Cells:
    """One measure's column of scores for one arm, as it is stored."""

    cells: list[float | Gap] | Gap
    """A score or a gap for each cell, or a single gap where every cell has the same one."""
    fault: Fault | None
    positive: list[bool] | None
    classes: tuple[list[int], list[int]] | None = None
    order_effect: OrderEffect | None = None
    retried: list[int] | None = None
    is_baseline: bool = False
    n_forfeited: int = 0
    cheap: list[float] | None = None


@dataclass(frozen=True)
class _ArmScores:
    run: str | None
    state: ArmState
    stale: str | None
    could_stop: bool
    wrote_reference: bool
    replicates: int
    columns: dict[str, _Cells]
    source: ArmSource = "file"
    n_cut_short: int = 0
    is_from_log: bool = False
    is_recorded: bool = False
    raced: bool = False


@dataclass(frozen=True)
class _BoardIndex:
    n_items: int
    scales: dict[str, Scale]
    groups: list[int] | None
    arms: list[str]


@dataclass(frozen=True)
class _GatedRecord(GoalRecord):
    policies: list[PolicyRecord]


@dataclass(frozen=True)
class _GoalIndex:
    record: _GatedRecord
    boards: list[_BoardIndex]


@dataclass(frozen=True)
class _EarlierIndex:
    scales: dict[str, Scale]
    runs: dict[str, list[str]]
    n_left_out: dict[str, int]
    is_lacking: bool


def pack(facts: object) -> bytes:
    """Return `facts` as JSON bytes, with the format version."""
    return to_json({"format": FORMAT, "facts": facts}) + b"\n"


def unpack(read: Read, path: str, shape: type[T]) -> T:
    """Read a file that `pack` wrote, and validate its facts as the type `shape`."""
    try:
        fields = from_json(read(path), allow_inf_nan=False)
        check_format(fields, path)
        facts: T = _adapter(shape).validate_python(fields.get("facts"))  # type: ignore[arg-type]
    except ValueError as error:
        remedy = "Make it again from the project."
        raise EvhError("this file is damaged", remedy, file=path, detail=str(error)[:300]) from None
    return facts


def goal_path(goal: str) -> str:
    return f"scores/{file_name(goal)}/goal.json"


def scores_path(goal: str, board: int, arm: str) -> str:
    return f"scores/{file_name(goal)}/{board}-{file_name(arm)}.json"


def goal_files(scored: ScoredGoal) -> Iterator[tuple[str, bytes]]:
    """Yield the path and bytes of each file that stores a scored goal.

    There is one file for the goal and one for each arm on each board, so that none grows large.
    """
    name, indexes = scored.record.goal, []
    for number, board in enumerate(scored.boards):
        groups = None if board.groups is None else board.groups.tolist()
        indexes.append(_BoardIndex(board.n_items, dict(board.scales), groups, list(board.arms)))
        for arm, board_arm in board.arms.items():
            yield scores_path(name, number, arm), pack(_arm_scores(board_arm))
    record: dict[str, Any] = vars(scored.record) | {"policies": scored.policies}
    yield goal_path(name), pack(_GoalIndex(_GatedRecord(**record), indexes))


def read_goal(read: Read, name: str) -> ScoredGoal:
    """Rebuild a scored goal from the files that `goal_files` wrote."""
    index, boards = unpack(read, goal_path(name), _GoalIndex), []
    for number, board in enumerate(index.boards):
        arms = {
            arm: _board_arm(read, scores_path(name, number, arm), board.n_items)
            for arm in board.arms
        }
        groups = None if board.groups is None else np.array(board.groups, dtype=np.intp)
        boards.append(Board(board.n_items, board.scales, arms, groups))
    return ScoredGoal(index.record, boards, lambda: index.record.policies)


def earlier_path(goal: str, run: str | None = None) -> str:
    """Return the path of the list of a goal's earlier runs, or of one such run's scores.

    Only a copy holds these files.
    """
    return f"earlier/{file_name(goal)}/" + (f"runs/{file_name(run)}.json" if run else "runs.json")


def earlier_files(goal: str, earlier: EarlierRuns) -> Iterator[tuple[str, bytes]]:
    """Yield the path and bytes of each file that stores a goal's earlier runs."""
    for board_arm in earlier.board.arms.values():
        yield earlier_path(goal, board_arm.run), pack(_arm_scores(board_arm))
    scales = dict(earlier.board.scales)
    index = _EarlierIndex(scales, earlier.runs, earlier.n_left_out, earlier.is_lacking)
    yield earlier_path(goal), pack(index)


def read_earlier(read: Read, goal: str, n_items: int) -> EarlierRuns:
    """Rebuild a goal's earlier runs from the files that `earlier_files` wrote."""
    index = unpack(read, earlier_path(goal), _EarlierIndex)
    arms = {
        run_name(arm, run): _board_arm(read, earlier_path(goal, run), n_items)
        for arm, runs in index.runs.items()
        for run in runs
    }
    board = Board(n_items, index.scales, arms)
    return EarlierRuns(board, index.runs, index.n_left_out, index.is_lacking)


def _arm_scores(board_arm: BoardArm) -> _ArmScores:
    columns, replicates = {}, 1
    for name, column in board_arm.columns.items():
        gap, replicates = int(column.gaps.flat[0]), column.gaps.shape[1]
        cells = GAPS[gap - 1] if gap and (column.gaps == gap).all() else column.cells()
        positive = None if column.positive is None else column.positive.tolist()
        classes = column.classes.lists() if column.classes else None
        columns[name] = _Cells(
            cells,
            column.fault,
            positive,
            classes,
            column.order_effect,
            column.retried_places(),
            column.is_baseline,
            column.n_forfeited,
            None if column.cheap is None else column.cheap.tolist(),
        )
    return _ArmScores(
        **{**vars(board_arm), "columns": dict(sorted(columns.items()))}, replicates=replicates
    )


def _board_arm(read: Read, path: str, n_items: int) -> BoardArm:
    scores, columns = unpack(read, path, _ArmScores), {}
    size = n_items * scores.replicates
    for name, packed in scores.columns.items():
        cells = [packed.cells] * size if isinstance(packed.cells, str) else packed.cells
        has_all = not packed.classes or tuple(map(len, packed.classes)) == (n_items, size)
        has_all &= packed.cheap is None or len(packed.cheap) == n_items
        if len(cells) != size or not size or not has_all:
            raise EvhError("this file does not have a score for each item", file=path)
        positive = None if packed.positive is None else np.array(packed.positive, dtype=bool)
        column = Column.of(cells, scores.replicates)
        columns[name] = replace(
            column.with_retried(packed.retried).with_cheap(packed.cheap),
            fault=packed.fault,
            positive=positive,
            classes=Classes.of(*packed.classes) if packed.classes else None,
            order_effect=packed.order_effect,
            is_baseline=packed.is_baseline,
            n_forfeited=packed.n_forfeited,
        )
    stated = {key: value for key, value in vars(scores).items() if key != "replicates"}
    return replace(BoardArm(**stated), columns=columns)
