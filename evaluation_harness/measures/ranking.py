"""The `recall`, `precision`, `mrr` and `ndcg` measures, which score as trec_eval does."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from evaluation_harness.measures.lists import LabelError, ListMeasure, unpacked
from evaluation_harness.measures.ranked_ids import grades_in, ranked_ids
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.scorer import Explained, Grade
from evaluation_harness.store.settings import Category
from evaluation_harness.text.phrasing import count, some_of

_MOST_RANKS = 10
_SEPARATOR = re.compile(r"[,;|\s]")
_AS_JSON = 'Write several ids as a JSON list, such as ["d1", "d2"], and grades as {"d1": 2}.'


class Ranking(ListMeasure):
    """Scores how well a ranked list of ids finds the relevant ones."""

    type: Literal["recall", "precision", "mrr", "ndcg"]
    k: int | None = Field(default=None, ge=1, strict=True)
    """How many ranks count. By default, the whole list."""

    # Beside the output, the ranks in a reason tell which ids the label holds.
    reasons_need: ClassVar[tuple[Category, ...]] = ("raw_inputs", "raw_outputs")
    label_remedy: ClassVar[str] = _AS_JSON

    def read_labels(self, labels: Sequence[JsonValue]) -> dict[str, float]:
        return grades_in(labels)

    def check_labels(self, labels: Sequence[JsonValue]) -> str | None:
        texts = (label for label in map(unpacked, labels) if isinstance(label, str))
        if n := sum(1 for text in texts if _SEPARATOR.search(text)):
            return (
                f"a label is one id, even with a comma, semicolon, bar or space in it "
                f"({count(n, 'label')}). {_AS_JSON}"
            )
        return None

    def score(self, case: Case) -> Grade:
        try:
            grades = grades_in(case.expected)
        except LabelError as error:
            return Explained("scorer_error", str(error))
        if not grades:
            return "no_reference"
        ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
        if not ideal:
            return Explained(0.0, "the label grades no id above 0, so every arm scores 0")
        if (ids := ranked_ids(case.output)) is None:
            return Explained(0.0, _why_no_list(case.output))
        top = ids[: self.k]
        found = {rank: grades[one] for rank, one in enumerate(top, 1) if one and one in grades}
        found = {rank: grade for rank, grade in found.items() if grade > 0}
        fault = "an entry of the output has no id, and so is not relevant" if None in top else ""
        reason = self._reason([*found], len(top), len(ideal))
        return Explained(self._value(found, len(top), ideal), fault, rationale=reason)

    def _value(self, found: dict[int, float], n_ranked: int, ideal: list[float]) -> float:
        """Compute the score. `found` has the grade at each rank that holds a relevant id."""
        if not found:
            return 0.0
        match self.type:
            case "recall":
                return len(found) / len(ideal)
            case "precision":
                return len(found) / (self.k or n_ranked)
            case "mrr":
                return 1 / min(found)
            case "ndcg":
                return min(_gain(found.items()) / _gain(enumerate(ideal[: self.k], 1)), 1.0)

    def _reason(self, ranks: list[int], n_ranked: int, n_relevant: int) -> str:
        if not n_ranked:
            return "The list is empty."
        where = f"the top {n_ranked:,}" if n_ranked == self.k else f"a list of {n_ranked:,}"
        if not ranks:
            return f"No relevant id in {where}."
        if self.type == "mrr":
            return f"The first relevant id is at rank {ranks[0]}."
        at = f"rank{'s' * (len(ranks) > 1)} {some_of(list(map(str, ranks)), _MOST_RANKS)}"
        if self.type == "precision":
            return f"{count(len(ranks), 'relevant id')} in {where}, at {at}."
        return f"{len(ranks):,} of {count(n_relevant, 'relevant id')} in {where}, at {at}."


def _gain(grades_by_rank: Iterable[tuple[int, float]]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in grades_by_rank)


def _why_no_list(output: JsonValue) -> str:
    if isinstance(unpacked(output), dict):
        return "the output is an object and not a list of ids; name its list as `output_path`"
    return "the output is not a list of ids"
