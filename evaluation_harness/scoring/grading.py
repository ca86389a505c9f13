"""A run's rows through one measure: which of them the scorer sees, and what the rest count as."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from evaluation_harness.dotted import at_path
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.scoring.case import Case, CaseWithBadTranscript
from evaluation_harness.scoring.items import Items, Labels
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.tables.cells import parsed

_QUOTED_CHARACTERS = 200


@dataclass(frozen=True)
class Grader:
    """One measure on one dataset, with one reference's labels."""

    scorer: Scorer
    measure: Scored
    items: Items
    labels: Labels

    def grade(self, rows: Sequence[OutputRow]) -> list[Grade]:
        slots = self.cases(rows)
        graded = iter(self.scorer.grade([slot for slot in slots if isinstance(slot, Case)]))
        grades = [next(graded) if isinstance(slot, Case) else slot for slot in slots]
        if self.scorer.uses_reference() and not self.scorer.needs_reference:
            # An unlabelled item is excluded for every arm, the one that failed on it included.
            for place, row in enumerate(rows):
                if row["item"] not in self.labels and not isinstance(slots[place], Case):
                    grades[place] = "no_reference"
        return grades

    def cases(self, rows: Sequence[OutputRow]) -> list[Case | Grade]:
        """For each row, the case to grade; or its grade, where there is nothing to look at."""
        return list(map(self._case_of, rows))

    def labels_of_each_item(self) -> Iterator[Sequence[JsonValue]]:
        """In the dataset's order. The dataset is read only if this is."""
        for item in self.items.entries:
            yield self.labels.get(item, ())

    def _case_of(self, row: OutputRow) -> Case | Grade:
        item, scorer = row["item"], self.scorer
        expected = self.labels.get(item, ())
        if not expected and scorer.needs_reference:
            return "no_reference"
        if row["status"] != "OK" or "output" not in row:
            return "no_output"
        try:
            reasoning, output = part_to_score(row["output"], self.measure.output_path)
        except LookupError:
            quoted = value_text(reasoning_and_answer(row["output"])[1])[:_QUOTED_CHARACTERS]
            return Explained(scorer.absent, "the output has nothing at `output_path`", quoted)
        if not scorer.reads_inputs:
            return Case(None, output, expected)
        artifacts = row.get("artifacts", {})
        if reasoning is not None:
            artifacts = {"reasoning": reasoning} | artifacts
        fields = self.items.entries[item]["fields"]
        kind = CaseWithBadTranscript if "bad_transcript" in row else Case
        transcript = row.get("transcript")
        return kind(self.items.inputs[item], output, expected, fields, artifacts, transcript)


def part_to_score(output: JsonValue, path: str | None) -> tuple[str | None, JsonValue]:
    """An output's reasoning, and its answer. Raises LookupError if nothing is at `path`."""
    reasoning, answer = reasoning_and_answer(output)
    if not path:
        return reasoning, answer
    inner, part = reasoning_and_answer(at_path(parsed(answer), path))
    return reasoning if inner is None else inner, part
