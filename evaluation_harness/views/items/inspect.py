"""Select, page and group a goal's items, for `evh inspect`, the Python API and MCP."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.phrasing import listed
from evaluation_harness.views.goals.arm_figures import ArmFigures, ConfidenceLevels, SliceView
from evaluation_harness.views.goals.shapes import GoalRecord
from evaluation_harness.views.items.board_items import BoardItems, ItemRecord
from evaluation_harness.views.items.item import field_values, rows_where
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Name, Phrase
from evaluation_harness.views.sources.facts import Facts, arms_named


@dataclass(frozen=True)
class InspectView:
    """One page of the items that match a query, with the arms' figures by group if asked for."""

    goal: Name
    dataset: Name
    n_items: int
    n_matching: int
    offset: int
    items: list[ItemRecord]
    groups: list[SliceView]
    left_out: dict[Name, Phrase]
    """The arms that have no answers to show, and why."""
    reference: Name | None


@dataclass(frozen=True)
class ItemQuery:
    """The filters, grouping and paging that choose among a goal's items."""

    item: str | None = None
    where: Sequence[str] = ()
    by: str | None = None
    disagree: bool = False
    arms: Sequence[str] = ()
    offset: int = 0
    limit: int | None = None
    failed: bool = False
    inconsistent: bool = False
    dataset: str | None = None
    reference: str | None = None


def inspect_view(facts: Facts, goal: str, query: ItemQuery) -> InspectView:
    named = arms_named(facts, goal, query.arms)
    scored = facts.goal(goal, named)
    board = _board_of(scored.record, query.dataset, query.reference)
    arms = [arm for arm in scored.boards[board].arms if arm in named or not named]
    shown = BoardItems(facts, scored, board, arms)
    items = shown.items
    rows = rows_where(items, query.where)
    by = field_values(items.fields, query.by) if query.by else None
    if query.item is not None:
        rows = [row for row in [_row_of(facts, items, query.item)] if row in rows]
    for is_wanted, flags in [
        (query.failed, shown.failed),
        (query.disagree, shown.disagree),
        (query.inconsistent, shown.inconsistent),
    ]:
        rows = np.compress(flags()[rows], rows).tolist() if is_wanted else rows
    page = list(map(shown.record, rows[query.offset :][: query.limit]))
    groups = _groups(scored.record, shown, query.by or "", by, rows) if by else []
    return InspectView(
        goal,
        items.dataset,
        items.n_items,
        len(rows),
        query.offset,
        page,
        groups,
        shown.left_out,
        shown.reference,
    )


def is_hidden(facts: Facts, dataset: str) -> bool:
    return any(one.dataset == dataset and one.text == "hidden" for one in facts.datasets())


def _board_of(record: GoalRecord, dataset: str | None, reference: str | None) -> int:
    """Return the index of the board on this dataset and reference.

    The defaults are the deciding dataset, and its gold reference if it has one.
    """
    dataset = record.settings[0].dataset if dataset is None else dataset
    boards = {
        one.reference.reference if one.reference else None: number
        for number, one in enumerate(record.settings)
        if one.dataset == dataset
    }
    if not boards:
        known = listed(dict.fromkeys(f"`{one.dataset}`" for one in record.settings))
        problem = f"the goal `{record.goal}` is not on the dataset `{dataset}`"
        raise EvhError(problem, f"It is on {known}.")
    if reference is None:
        return min(boards.values())
    if reference not in boards:
        known = listed(f"`{name}`" for name in boards if name)
        problem = f"the goal `{record.goal}` has no reference `{reference}` on `{dataset}`"
        raise EvhError(problem, f"It has {known or 'none'} there.")
    return boards[reference]


def _row_of(facts: Facts, items: Items, item: str) -> int:
    if not items.ids.value and is_hidden(facts, items.dataset):
        problem = f"the dataset `{items.dataset}` is hidden, so none of its items is named here"
        raise EvhError(problem, "Without naming an item, you can list their scores.")
    if item not in items.ids.value:
        # A hidden item gets the same message as a missing one, so that ids cannot be guessed.
        problem = f"the dataset `{items.dataset}` has no such item that may be shown here"
        raise EvhError(problem, f"`evh dataset-items --dataset-id {items.dataset}` lists them.")
    return items.ids.value.index(item)


def _groups(
    record: GoalRecord,
    shown: BoardItems,
    field: str,
    values: Sequence[JsonValue],
    rows: Sequence[int],
) -> list[SliceView]:
    members: dict[str, list[int]] = {}
    for row in rows:
        members.setdefault(value_text(values[row]), []).append(row)
    figures, every_row = ArmFigures(shown.standings), np.arange(shown.board.n_items)
    names = [name for name, measure in record.measures.items() if measure.type != "usage"]
    levels: ConfidenceLevels = dict.fromkeys(names, record.decide.confidence_level)
    return [
        figures.on_slice(field, value, np.isin(every_row, own), list(shown.arms), levels)
        for value, own in sorted(members.items())
    ]
