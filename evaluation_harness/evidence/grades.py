"""Read people's grades of outputs, and find which belong to a recorded random sample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import JsonValue

from evaluation_harness.extraction.grades import score_of, worth_of_word
from evaluation_harness.labels.draws import DEFAULT_SEED, draw_items
from evaluation_harness.scoring.items import Items
from evaluation_harness.store.content import read_label_rows
from evaluation_harness.store.labels import LabelSet, list_label_sets
from evaluation_harness.store.measures import UNIT_RANGE, Ends
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.sheets import RandomDraw, cited_records

if TYPE_CHECKING:  # It imports numpy, which commands that decide nothing do without.
    from evaluation_harness.decisions.board import Gap, GradesFault

Output = tuple[str, str | None]
"""An item's id and the hash of an output for it. A grade belongs to this pair, not to an arm."""


@dataclass(frozen=True)
class GradeScale:
    """How people's labels are read as numbers."""

    ends: Ends | None
    passing: float = 1.0
    """What a pass is worth: 0 for a corrected measure on which lower is better."""

    def grade_of(self, row: LabelRow) -> float | Gap:
        """Return the row's grade as a number, or the gap that says why it is unusable."""
        scores = set(map(self._score, row["labels"]))
        if (score := scores.pop()) is None or scores:
            return "not_a_number"
        return "out_of_range" if self.ends and not self.ends[0] <= score <= self.ends[1] else score

    def _score(self, label: JsonValue) -> float | None:
        """Read one label as a number, or return None.

        A word such as "pass" is no grade on a range other than [0, 1], where it could mean any
        point.
        """
        number = score_of(label, UNIT_RANGE)
        if number is not None or self.ends not in (None, UNIT_RANGE):
            return number
        return worth_of_word(label, self.passing)


@dataclass(frozen=True)
class Grading:
    """The grades that a `corrected` measure's label sets hold for one dataset."""

    grades: Mapping[Output, float | Gap]
    """The grade, or the gap, of each output that a labeller reached."""
    drawn: frozenset[str]
    """The items of the random sample or, if none was drawn, the items that were graded."""
    fault: GradesFault | None
    seed: int | None
    """The seed of the largest draw, which a larger `--sample` continues."""
    n_unused: int
    """How many graded items lie outside the sample."""
    absent_sets: list[str]


def read_grading(items: Items, names: Sequence[str], scale: GradeScale) -> Grading:
    """Read the grades in the named label sets, and work out the random sample that they cover."""
    known = list_label_sets(items.project, items.dataset)
    sets = [known[name] for name in names if name in known]
    rows = [row for one in sets for row in _output_grades(items, one)]
    grades: dict[Output, float | Gap] = {}
    for row in rows:
        grades.setdefault(output_of(row), scale.grade_of(row))
    graded, drawn, sizes = {item for item, _ in grades}, set[str](), Counter[int]()
    for sheet, record in sorted(cited_records(items.project, items.dataset, rows).items()):
        if not record.draw or record.draw.group_by != items.dataset.group_by:
            continue
        reached = set(record.reached([output_of(row) for row in rows if row.get("sheet") == sheet]))
        for shown in (one for one in record.rows if one.item in reached):
            grades.setdefault((shown.item, shown.output_sha256), "skipped")
        drawn.update(own := _drawn_here(items, record.draw, reached))
        sizes[record.draw.seed] = max(sizes[record.draw.seed], len(own))
    if {row["item"] for row in rows if "sheet" in row} == items.entries.keys():
        # Where every item was handed out and graded, none was picked. Any seed draws them all.
        drawn, sizes = graded, sizes or Counter([DEFAULT_SEED])
    fault: GradesFault | None = "labels_not_random" if graded and not drawn else None
    if any(one.provenance.source != "person" for one in sets):
        fault = "labels_not_by_people"
    return Grading(
        grades,
        frozenset(drawn or graded),
        fault,
        seed=sizes.most_common(1)[0][0] if drawn else None,
        n_unused=len(graded - drawn) if drawn else 0,
        absent_sets=[name for name in names if name not in known],
    )


def peoples_sets(items: Items) -> dict[str, list[LabelRow]]:
    """Return the grades of outputs in each label set that a person made, if it has any."""
    sets = list_label_sets(items.project, items.dataset).items()
    rows = {n: _output_grades(items, one) for n, one in sets if one.provenance.source == "person"}
    return {name: own for name, own in rows.items() if own}


def _output_grades(items: Items, label_set: LabelSet) -> list[LabelRow]:
    """Return the set's rows that grade one output by itself, and not against a baseline."""
    rows = read_label_rows(items.project, label_set, list(items.entries.values()))
    return [row for row in rows if "output_sha256" in row and "baseline_run" not in row]


def output_of(row: LabelRow) -> Output:
    return row["item"], row["output_sha256"]


def _drawn_here(items: Items, draw: RandomDraw, reached: set[str]) -> list[str]:
    """Return the items in this dataset's draw order, up to the last that the labeller reached.

    The draw may have been made on an earlier version. An item that was added since is then in the
    sample if it falls that early in the order, so every item has had the same chance.
    """
    entries = list(items.entries.values())
    units = draw_items(items.dataset, entries, len(entries), draw.seed).units
    last = max((at for at, unit in enumerate(units) if not reached.isdisjoint(unit)), default=-1)
    return [item for unit in units[: last + 1] for item in unit]
