"""Order a board's rows for publication, so that no unnamed row can be traced to its item.

A row is unnamed when its scores are published without its item's id.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evaluation_harness.decisions.board import Board, Codes
from evaluation_harness.stats.law import Floats


def published_order(
    board: Board,
    named: Sequence[int],
    unnamed: Mapping[int, list[str]],
    beside: Board | None = None,
) -> Codes:
    """Return the order in which to publish a board's rows.

    The named rows come first. The others are sorted by their public fields, then by their scores,
    then by their group's scores.

    `beside` is a second board whose scores are published in the same rows. Its scores only break
    the ties that `board` leaves, so `board` is published the same with or without it.
    """
    if not unnamed:
        return np.array(named, dtype=np.intp)
    rows = np.array(list(unnamed), dtype=np.intp)
    ranks = {key: rank for rank, key in enumerate(sorted(set(map(tuple, unnamed.values()))))}
    keys = [np.array([ranks[tuple(key)] for key in unnamed.values()], dtype=np.float64)]
    keys += _score_keys(board, rows)
    finer_keys = [*keys, *(_score_keys(beside, rows) if beside else ())]
    order = np.lexsort(finer_keys[::-1])
    if board.groups is not None:
        kinds, groups = _kinds(keys, order), board.groups[rows[order]].tolist()
        finer_kinds = _kinds(finer_keys, order) if beside else kinds
        members: dict[int, tuple[list[int], list[int]]] = {}
        for kind, finer_kind, group in zip(kinds, finer_kinds, groups, strict=True):
            coarse, fine = members.setdefault(group, ([], []))
            coarse.append(kind)
            fine.append(finer_kind)
        alike = {group: rank for rank, group in enumerate(sorted(members, key=members.__getitem__))}
        order = order[np.lexsort([[alike[group] for group in groups], kinds])]
    return np.concatenate([np.array(named, dtype=np.intp), rows[order]])


def _score_keys(board: Board, rows: Codes) -> Iterator[Floats]:
    for board_arm in board.arms.values():
        for column in board_arm.columns.values():
            yield from np.nan_to_num(column.values[rows]).T
            yield from column.gaps[rows].T
            if column.positive is not None:
                yield column.positive[rows].astype(np.float64)
            if column.retried is not None:
                yield from column.retried[rows].T.astype(np.float64)
            if classes := column.classes:
                yield from np.column_stack([classes.true, classes.given])[rows].T.astype(np.float64)


def _kinds(keys: Sequence[Floats], order: Codes) -> list[int]:
    """Return a number for each row in `order`. Rows with equal keys get the same number."""
    is_new = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    return list(np.cumsum([0, *is_new]).tolist())


def reordered(board: Board, rows: Codes) -> Board:
    """Return the board with its rows in this order.

    Groups are renumbered by first appearance, because their numbers followed the order of the
    items.
    """
    if np.array_equal(rows, np.arange(board.n_items)):
        return board
    board = board.take(rows)
    if board.groups is None:
        return board
    codes: dict[int, int] = {}
    groups = [codes.setdefault(group, len(codes)) for group in board.groups.tolist()]
    return replace(board, groups=np.array(groups, dtype=np.intp))
