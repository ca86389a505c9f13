"""Apply one measure to a run's rows: build the cases for the scorer, and grade the other rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.extraction.parts import NothingFoundError, expected_parts, part_to_score
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.scoring.case import Case, CaseWithBadTranscript
from evaluation_harness.scoring.items import Items, Labels
from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, is_score
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Cell
from evaluation_harness.text.phrasing import count, item_example

_QUOTED_CHARACTERS = 200


@dataclass(frozen=True)
class Grader:
    """Grades output rows with one measure, on one dataset, against one reference's labels."""

    scorer: Scorer
    measure: Scored
    items: Items
    reference: Reference | None

    @cached_property
    def labels(self) -> Labels:
        """The labels that the measure gets as `expected`, by item.

        Items without any are left out.
        """
        measure, path = self.measure, self.measure.expected_path
        reference = self.reference if measure.may_read_reference else None
        labels = self.items.labels(reference, as_written=measure.reads_lists)
        if not path:
            return labels
        return {item: own for item, whole in labels.items() if (own := expected_parts(whole, path))}

    def grade(self, rows: Sequence[OutputRow]) -> list[Grade]:
        slots = self.cases(rows)
        given = self.scorer.grade([slot for slot in slots if isinstance(slot, Case)])
        if self.measure.extract and not self.measure.ends:
            slots = self._with_failures_as_bools(slots, given)
        graded = iter(given)
        grades = [next(graded) if isinstance(slot, Case) else slot for slot in slots]
        if self.scorer.uses_reference() and not self.scorer.needs_reference:
            # An unlabelled item is excluded for every arm, the one that failed on it included.
            for place, row in enumerate(rows):
                if row["item"] not in self.labels and not isinstance(slots[place], Case):
                    grades[place] = "no_reference"
        return grades

    def cases(self, rows: Sequence[OutputRow]) -> list[Case | Grade]:
        """Return each row's case, or its grade if there is nothing for the scorer to look at."""
        return list(map(self._case_of, rows))

    def check_labels(self) -> Iterator[str]:
        """Yield warnings about the labels, or raise EvhError if the measure cannot use them."""
        measure = self.measure
        if measure.expected_path:
            if not measure.may_read_reference:
                raise EvhError("this measure reads no label", "Remove its `expected_path`.")
            whole = self.items.labels(self.reference)
            if whole and not self.labels:
                raise EvhError(
                    "no label has anything at `expected_path`",
                    "Write the path to a part of the labels, which must be JSON.",
                    detail=f"One is: {value_text(next(iter(whole.values()))[0])[:200]}",
                )
            if n := len(whole) - len(self.labels):
                items = count(n, "labelled item")
                yield f"it leaves out {items} with nothing at `expected_path`."
        if isinstance(measure, OutputMeasure) and self.labels:
            _refuse_unreadable(measure, self.labels)
            labels = [label for own in self.labels.values() for label in own]
            yield from filter(None, [measure.check_labels(labels)])

    def labels_of_each_item(self) -> Iterator[Sequence[JsonValue]]:
        """Yield each item's labels in the dataset's order.

        The dataset is read only on iteration.
        """
        for item in self.items.entries:
            yield self.labels.get(item, ())

    @property
    def _absent(self) -> Cell:
        """The score of an output that lacks the part to score. With `extract` it is the worst."""
        measure, is_lower = self.measure, self.measure.better == "lower"
        if not measure.extract:
            return float(measure.absent_scores_one) if measure.scores_absent_part else "no_output"
        if measure.ends is None:
            return "no_output"
        # A function that may be pass or fail stays so only if every score is a bool.
        return is_lower if measure.is_pass_fail is None else measure.ends[is_lower]

    def _with_failures_as_bools(
        self, slots: list[Case | Grade], given: Sequence[Grade]
    ) -> list[Case | Grade]:
        """Give the worst score to outputs with nothing extracted, if the function returns bools.

        A function with no range has a worst score only once it is seen to return bools.
        """
        if not (any(map(is_score, given)) and self.scorer.are_pass_fail(given)):
            return slots
        worst = self.measure.better == "lower"
        return [one._replace(cell=worst) if isinstance(one, Explained) else one for one in slots]

    def _case_of(self, row: OutputRow) -> Case | Grade:
        item, scorer = row["item"], self.scorer
        expected = self.labels.get(item, ())
        if not expected and scorer.needs_reference:
            return "no_reference"
        if row["status"] != "OK" or ("output" not in row and self.measure.reads_output):
            return "no_output"
        try:
            reasoning, output = part_to_score(row.get("output"), self.measure)
        except NothingFoundError as error:
            if scorer.reads_inputs:
                bare = Case(self.items.inputs[item], fields=self.items.entries[item]["fields"])
                if exclusion := scorer.exclusion(bare):
                    return exclusion
            quoted = value_text(reasoning_and_answer(row["output"])[1])[:_QUOTED_CHARACTERS]
            return Explained(self._absent, str(error), quoted)
        if not scorer.reads_inputs:
            return Case(None, output, expected)
        artifacts = row.get("artifacts", {})
        if reasoning is not None:
            artifacts = {"reasoning": reasoning} | artifacts
        fields = self.items.entries[item]["fields"]
        kind = CaseWithBadTranscript if "bad_transcript" in row else Case
        transcript = row.get("transcript")
        return kind(self.items.inputs[item], output, expected, fields, artifacts, transcript)


def _refuse_unreadable(measure: OutputMeasure, labels: Labels) -> None:
    faults = {item: fault for item, own in labels.items() if (fault := measure.label_fault(own))}
    for item, fault in faults.items():
        raise EvhError(
            f"the gold labels of {count(len(faults), 'item')} cannot be read: {fault}",
            measure.label_remedy,
            detail=item_example(item, "; ".join(map(value_text, labels[item]))),
        )
