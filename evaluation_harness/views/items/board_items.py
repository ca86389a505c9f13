"""Join the items of one of a goal's boards with every arm's answers, for any surface to read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import JsonValue

from evaluation_harness.decisions.board import Bools, Codes
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.items.answers import AnswerView, ArmAnswers
from evaluation_harness.views.items.item import ItemView, item_view
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld
from evaluation_harness.views.sources.facts import Facts


@dataclass(frozen=True)
class ItemRecord(ItemView):
    """An item, with every replicate of every arm's answer to it."""

    answers: list[AnswerView]


class BoardItems:
    """A board's items, with each arm's answers.

    `board` is the index among the goal's boards, of which 0 is the deciding one. `arms` selects the
    arms and sets their order.
    """

    def __init__(
        self, facts: Facts, scored: ScoredGoal, board: int = 0, arms: Sequence[str] | None = None
    ) -> None:
        record, self.board = scored.record, scored.boards[board]
        self.items = items_on_board(facts, scored, board)
        reference = record.settings[board].reference
        self.reference = reference.reference if reference else None
        self.n_named = len(self.items.ids.value)
        self.standings = scored.standings(board)
        self._primary = record.primary
        self.arms: dict[str, ArmAnswers] = {}
        self.left_out: dict[str, str] = {}
        """The arms that have no answers to show, and why."""
        for arm in self.board.arms if arms is None else arms:
            one = self.board.arms[arm]
            if one.run and one.columns:
                outputs = partial(facts.outputs, one.run)
                notes = partial(facts.notes, record.goal, one.run, board)
                self.arms[arm] = ArmAnswers(
                    arm, one.run, self.standings, self.n_named, outputs, notes
                )
            else:
                self.left_out[arm] = scored.why_out(arm, board)

    def record(self, row: int) -> ItemRecord:
        answers = [arm.answer(row, n) for arm in self.arms.values() for n in range(arm.replicates)]
        return ItemRecord(**vars(item_view(self.items, row)), answers=answers)

    def first_alike(self, arm: str) -> Codes:
        """For each item, return the index in `arms` of the first arm that answered like this one.

        The index is -1 where this arm's run stopped before the item.
        """
        earlier = list(self.arms.values())[: list(self.arms).index(arm) + 1]
        keys = np.array([one.answer_keys for one in earlier])
        return np.where(earlier[-1].was_reached, (keys == keys[-1]).argmax(axis=0), -1)

    def disagree(self) -> Bools:
        """For each item, whether two arms that reached it differ in outputs or primary scores."""
        first = np.zeros(self.board.n_items, dtype=np.int64)
        for arm in reversed(self.arms.values()):
            first = np.where(arm.was_reached, arm.answer_keys, first)
        return self._any([a.was_reached & (a.answer_keys != first) for a in self.arms.values()])

    def failed(self) -> Bools:
        """For each item, whether an arm left it unanswered or a measure could not score it."""
        names = [name for name, scale in self.board.scales.items() if scale.unit is None]
        return self._any([arm.lacks_score(name) for arm in self.arms.values() for name in names])

    def inconsistent(self) -> Bools:
        """For each item, whether some arm's replicates differ on the primary measure."""
        return self._any([arm.replicates_differ(self._primary) for arm in self.arms.values()])

    def _any(self, flags: Sequence[Bools]) -> Bools:
        return np.asarray(np.any([np.zeros(self.board.n_items, dtype=bool), *flags], axis=0))


def items_on_board(facts: Facts, scored: ScoredGoal, board: int = 0) -> Items:
    """Return the items of a board's dataset, with rows that line up with the board's."""
    setting = scored.record.settings[board]
    items = facts.items(setting.dataset, setting.silver)
    if setting.n_named == len(items.ids.value):
        return items
    # The board names none of its rows, so only the fields that it carries itself line up.
    sliced: dict[str, Guarded[list[JsonValue]]] = {
        one.field: Shown([one.values.value[code] for code in one.codes]) for one in setting.slicings
    }
    return replace(
        items,
        ids=Shown([]),
        inputs=Withheld("raw_inputs"),
        labels=Withheld("raw_inputs"),
        notes=Withheld("label_notes"),
        urls=Withheld("raw_inputs"),
        fields={name: sliced.get(name, Withheld("hidden_item")) for name in items.fields},
    )
