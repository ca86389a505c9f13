"""Compare one arm's current run with an earlier one: its figures, settings and items."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from evaluation_harness.decisions.board import OBSERVED
from evaluation_harness.decisions.metrics import Comparison, finite
from evaluation_harness.decisions.score_change import ScoreChange, score_change
from evaluation_harness.stats.law import Floats
from evaluation_harness.text.phrasing import evh_command, listed
from evaluation_harness.views.changes.shapes import AnswerInRun, ArmDiff, ChangedItem, Direction
from evaluation_harness.views.compare import compare_on
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.board_items import BoardItems, items_on_board
from evaluation_harness.views.items.item import item_view
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.views.sources.live import LiveFacts


class ArmDiffer:
    """Builds the `ArmDiff` of each of a goal's arms.

    `today` is the goal as it stands. `both` is the same goal with the earlier runs on its board
    too, each named `ARM@RUN`.
    """

    def __init__(
        self, facts: LiveFacts, today: ScoredGoal, both: ScoredGoal, against: str, n_examples: int
    ) -> None:
        self._against = against
        self._facts, self._today, self._both, self._n_examples = facts, today, both, n_examples
        self._record, self._board = today.record, both.boards[0]

    def alone(self, arm: str) -> ArmDiff:
        """Return the diff of a new arm, which has no earlier run."""
        standing = next(one for one in self._today.view.arms if one.arm == arm)
        figures = {name: (None, one.estimate) for name, one in standing.figures.items()}
        known = {name: pair for name, pair in figures.items() if pair[1] is not None}
        return ArmDiff(arm, None, standing.run, figures=dict(known))

    def compare(self, arm: str, earlier: str) -> ArmDiff:
        """Return the diff between an arm's current run and the run that `earlier` names."""
        record, primary = self._record, self._record.primary
        # The goal's other arms decide which items count, as they do in `compare`.
        names = dict.fromkeys([arm, earlier, *self._today.standings().samples(primary)])
        board = replace(self._board, arms={name: self._board.arms[name] for name in names})
        view = compare_on(board, record, arm, earlier)
        before, after = (str(board.arms[name].run) for name in (earlier, arm))
        config = self._facts.config_diff(before, after)
        diff = ArmDiff(
            arm=arm,
            before=before,
            after=after,
            before_was_stopped=board.arms[earlier].is_raced_out,
            changed=config.changed,
            changes=config.changes,
            metrics=view.metrics,
            ranked=view.ranked,
            figures={name: (then, now) for name, (now, then) in view.figures.items()},
        )
        directions = {n: _direction(diff.difference(n), view.measures[n]) for n in view.metrics}
        notes = filter(None, [config.note, *view.notes, *self._caveats(diff, earlier)])
        diff = replace(diff, directions=directions, notes=list(notes))
        change = score_change(board, primary, earlier, arm, names)
        if change is None or primary not in view.metrics:
            return diff
        return self._with_items(diff, earlier, change)

    def _with_items(self, diff: ArmDiff, earlier: str, change: ScoreChange) -> ArmDiff:
        broken, fixed = change.broken, change.fixed
        ids = self._items.ids.value if broken or fixed else []
        named = [[row for row in rows if row < len(ids)] for rows in (broken, fixed)]
        shown = [rows[: self._n_examples] for rows in named]
        answers = (
            BoardItems(self._facts, self._both, 0, [earlier, diff.arm]).arms if any(shown) else {}
        )

        def item(row: int, is_broken: bool) -> ChangedItem:
            view = item_view(self._items, row)
            before = self._answer(answers[earlier], change.before, row, at_its_best=is_broken)
            after = self._answer(answers[diff.arm], change.after, row, at_its_best=not is_broken)
            return ChangedItem(view.item, view.input, view.label, before, after)

        return replace(
            diff,
            n_broken=len(broken),
            n_fixed=len(fixed),
            broken=Shown([ids[row] for row in named[0]]),
            fixed=Shown([ids[row] for row in named[1]]),
            broken_items=[item(row, True) for row in shown[0]],
            fixed_items=[item(row, False) for row in shown[1]],
        )

    @cached_property
    def _items(self) -> Items:
        return items_on_board(self._facts, self._both)

    def _answer(
        self, arm: ArmAnswers, figures: Floats, row: int, *, at_its_best: bool
    ) -> AnswerInRun:
        primary = self._record.primary
        column = self._board.column(arm.arm, primary)
        assert column is not None
        scale = self._board.scales[primary]
        sign = self._board.scales[scale.column].sign if scale.draw else scale.sign
        merits = np.where(column.gaps[row] == OBSERVED, sign * column.values[row], -np.inf)
        answer = arm.answer(row, int(merits.argmax() if at_its_best else merits.argmin()))
        reason = answer.rationales.get(scale.column, Shown(None))
        return AnswerInRun(finite(float(figures[row])), answer.output, answer.error, reason)

    def _caveats(self, diff: ArmDiff, earlier: str) -> list[str]:
        arm, board, goal, said = diff.arm, self._board, self._record.goal, []
        columns = {name: board.column(arm, name) for name in board.scales}
        if unscored := [n for n, own in columns.items() if own and not board.column(earlier, n)]:
            pin, names = diff.earlier_name(self._against), listed(f"`{name}`" for name in unscored)
            said.append(
                f"The earlier run has no scores under today's {names}. "
                f"{evh_command('rescore', '--goal', goal, '--arm', pin)} makes them."
            )
        is_judge = self._record.measures[self._record.primary].is_judge
        if is_judge and (primary := columns[self._record.primary]) and primary.fault:
            said.append(f"The judge `{self._record.primary}` is not validated.")
        for name, which in ((earlier, "earlier"), (arm, "current")):
            column = board.column(name, self._record.primary)
            if column and column.n_failed:
                said.append(
                    f"{column.n_failed:,} of the {which} run's calls failed. Each counts as worst."
                )
        return said


def _direction(difference: Comparison, measure: MeasureView) -> Direction:
    if difference.ties and not (difference.wins or difference.losses or difference.n_missing):
        return "same"
    low, high = difference.interval or (None, None)
    is_higher, is_lower = low is not None and low > 0, high is not None and high < 0
    if not (is_higher or is_lower):
        return "unclear"
    return "better" if is_higher == (measure.better == "higher") else "worse"
