"""Pair each output with the baseline's for a preference, and combine the two orders' verdicts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.material import lack_of
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, is_score, total_cost
from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.preference_measure import LOSS, TIE, WIN, Preference
from evaluation_harness.store.rows import OutputRow

SAME_ANSWER = Explained(TIE)
NO_BASELINE = Explained("scorer_error", "the baseline has no answer to compare with")
BY_FORFEIT = Explained(WIN, "nothing is extracted from the baseline's output, so this one wins")
UNFIT_BASELINE = Explained(
    "scorer_error", "nothing is compared, since the baseline lacks what the judge must see"
)
_NEITHER = "nothing is compared, since neither side has what the judge must see"
_OUTCOMES: dict[object, str] = {WIN: "preferred", TIE: "a tie", LOSS: "not preferred"}
_ORDERS = ("Shown first, as A", "Shown second, as B")
_ORDER_HEADING = re.compile(rf"\n\n(?:{'|'.join(_ORDERS)}): [a-z ]+\. ?")
_HEADLINES = {WIN: "Win over the baseline.", TIE: "Tie.", LOSS: "Loss to the baseline."}


@dataclass
class PairedCase(Case):
    """An arm's case, and the baseline's for the same item."""

    baseline: Case | None = None
    is_swapped: bool = False
    """Whether the baseline's answer is shown first."""

    @property
    def in_order(self) -> tuple[Case, Case]:
        assert self.baseline is not None
        return (self.baseline, self) if self.is_swapped else (self, self.baseline)

    @property
    def both_orders(self) -> list[Case]:
        return [self, replace(self, is_swapped=True)]


@dataclass(frozen=True)
class PairGrader(Grader):
    """The grader of a preference, which pairs each row with the baseline's row for that item.

    A replicate is paired with the baseline's replicate of the same number, wrapping around if the
    baseline has fewer.
    """

    measure: Preference
    chosen: Sequence[OutputRow | None] | None = None
    """The baseline's row for each row to grade, when judging the exact pairs that a person saw."""

    def cases(self, rows: Sequence[OutputRow]) -> list[Case | Grade]:
        others = self.chosen or list(map(self._baseline_row, rows))
        theirs = iter(super().cases([row for row in others if row]))
        return [
            self._paired(own, next(theirs) if other else "no_output")
            for own, other in zip(super().cases(rows), others, strict=True)
        ]

    def _paired(self, own: Case | Grade, theirs: Case | Grade) -> Case | Grade:
        names = self.measure.further_material
        if isinstance(own, Explained) and is_score(own) and not isinstance(theirs, Case):
            # Where nothing is extracted from either answer, neither has lost.
            return own._replace(cell=TIE) if is_score(theirs) else NO_BASELINE
        if not isinstance(own, Case):
            return own
        if lack := lack_of(own, names):
            is_mutual = self._is_lacking(lack) and self._is_lacking(theirs)
            return lack._replace(kind=_NEITHER) if is_mutual else lack
        if self._is_lacking(theirs):
            # An answer that cannot be judged is not thereby shown to be the worse one.
            return BY_FORFEIT if _is_forfeit(theirs) else UNFIT_BASELINE
        return PairedCase(**vars(own), baseline=theirs) if isinstance(theirs, Case) else NO_BASELINE

    def lacking_places(self, rows: Sequence[OutputRow]) -> list[int]:
        """Return the indexes of the rows with an output in which `extract` finds nothing."""
        return [at for at, own in enumerate(super().cases(rows)) if _is_forfeit(own)]

    def _is_lacking(self, slot: Case | Grade) -> bool:
        lack = lack_of(slot, self.measure.further_material) if isinstance(slot, Case) else slot
        return isinstance(lack, Explained) and lack.cell != "not_applicable"

    def _baseline_row(self, row: OutputRow) -> OutputRow | None:
        own = self._baseline_rows.get(row["item"])
        return own[row["replicate"] % len(own)] if own else None

    @cached_property
    def _baseline_rows(self) -> dict[str, list[OutputRow]]:
        run = self.measure.baseline
        by_item: dict[str, list[OutputRow]] = {}
        for row in read_outputs(self.items.project, run) if run else ():
            by_item.setdefault(row["item"], []).append(row)
        return by_item


def _is_forfeit(slot: Case | Grade) -> bool:
    return not isinstance(slot, Case) and is_score(slot)


def grader_for(
    scorer: Scorer, measure: Scored, items: Items, reference: Reference | None
) -> Grader:
    if isinstance(measure, Preference):
        return PairGrader(scorer, measure, items, reference)
    return Grader(scorer, measure, items, reference)


def of_both_orders(first: Explained, second: Explained) -> Explained:
    """Combine the arm's grades from being shown first and second. If they differ, it is a tie."""
    orders = (first, second)
    if unasked := next((one for one in orders if one.served_model is None), None):
        return unasked
    if unread := next((one for one in orders if not is_score(one)), None):
        grade, headline = unread, "Not scored."
    elif first.cell != second.cell:
        grade, headline = Explained(TIE, order_changed=True), "Tie: the order changed the verdict."
    else:
        grade, headline = first._replace(order_changed=False), _HEADLINES[float(first.cell)]
    reasons = (
        f"{order}: {_OUTCOMES.get(one.cell, 'no verdict')}. {one.rationale}".strip()
        for order, one in zip(_ORDERS, orders, strict=True)
    )
    return grade._replace(
        rationale="\n\n".join([headline, *reasons]),
        served_model=first.served_model,
        second_model=second.served_model,
        cost_usd=total_cost(one.cost_usd for one in orders),
    )


def reasons_in(rationale: str) -> list[str]:
    """Split a score's rationale into the judge's own reasons: one, or one for each order."""
    return _ORDER_HEADING.split(rationale)[1:] or [rationale]
