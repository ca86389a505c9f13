"""Check whether stored scores match what today's measure makes of the same outputs and replies.

The check is needed when a measure has been corrected in a later release, or a judge has been asked
again. Scores that come out the same stay current, so an upgrade forces no needless rescoring.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evaluation_harness.errors import EvhError
from evaluation_harness.extraction.numerals import MARKED
from evaluation_harness.extraction.parts import NothingFoundError, part_to_score
from evaluation_harness.reasoning import reasoning_and_answer
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.scoring.pairs import grader_for
from evaluation_harness.scoring.scorer import Grade, Scorer, cell_of, scoring_models
from evaluation_harness.scoring.stored_judge import StoredJudge
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import (
    is_materialized,
    read_label_rows,
    read_score_notes,
)
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project_files import code_file
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Cell, Run
from evaluation_harness.store.scores import Scores
from evaluation_harness.store.verdicts import Verdicts


@dataclass(frozen=True)
class ScoreCheck:
    """Checks one score file against everything that it was made from."""

    scores: Scores
    measure: Scored
    run: Run
    rows: Sequence[OutputRow]
    items: Items
    reference: Reference | None

    def holds(self) -> bool:
        """Whether scores made by earlier rules still hold, for any measure but a judge."""
        measure = self.measure
        if not (isinstance(measure, OutputMeasure) and measure.needs_only_the_store):
            # These cannot be made again here, so they hold only if no correction touches them.
            if self.scores.absent_scores_one != measure.absent_scores_one and self._lacks_a_part():
                return False
            if self.scores.revision != 1:
                return self.scores.revision == measure.revision
            return self._has_code() and not self._meets_reasoning()
        scorer = measure.scorer(self.items.project)
        places = self._places_in_doubt()
        grades = self._grader(scorer).grade([self.rows[place] for place in places])
        return list(map(cell_of, grades)) == [self.scores.cells[place] for place in places]

    def holds_for_judge(self, verdicts: Verdicts) -> bool:
        """Whether a judge's scores still follow from its stored replies."""
        assert isinstance(self.measure, Judge)
        if not (judge := judge_as_stored(self.measure, verdicts)):
            return False
        if is_materialized(self.items.project, self.items.dataset):
            slots = zip(self.scores.cells, self._grader(judge).cases(self.rows), strict=True)
            return all(self._verdict_holds(cell, slot, judge) for cell, slot in slots)
        if self.scores.revision != 1:
            return self.scores.revision == self.measure.revision
        is_asked_alike = judge.question.is_as_first_released(has_inputs=True)
        return is_asked_alike and not self._meets_reasoning() and self._rationales_hold(judge)

    def _grader(self, scorer: Scorer) -> Grader:
        return grader_for(scorer, self.measure, self.items, self.reference)

    def _places_in_doubt(self) -> Sequence[int]:
        """Return the indexes of the rows that have to be scored again.

        That is usually all of them. But `token_f1` is slow, and its revisions 1 and 2 differ only
        in how numbers count, so rows without such numbers are skipped.
        """
        is_known = (self.scores.revision, self.measure.revision) == (1, 2)
        if not (is_known and self.measure.type == "token_f1") or self._meets_reasoning():
            return range(len(self.rows))
        labels = self.items.labels(self.reference)
        return [
            place
            for place, row in enumerate(self.rows)
            if self.measure.output_path
            or any(
                MARKED.search(value_text(text))
                for text in (row.get("output"), *labels.get(row["item"], ()))
            )
        ]

    def _has_code(self) -> bool:
        """Whether the score file recorded the code of the measure's function, if it has one.

        The first release did not record a module that had been imported before scoring began.
        """
        if not (function := getattr(self.measure, "function", None)):
            return True
        entry = code_file(self.items.project, function)
        files = {(self.items.project.root / file).resolve() for file in self.scores.files}
        return (self.items.project.root / entry).resolve() in files if entry else bool(files)

    def _lacks_a_part(self) -> bool:
        """Whether an output has nothing at the measure's `output_path`."""
        try:
            for row in self.rows:
                if row["status"] == "OK" and "output" in row:
                    part_to_score(row["output"], self.measure)
        except NothingFoundError:
            return True
        return False

    def _meets_reasoning(self) -> bool:
        """Whether an output or a label holds reasoning."""
        if hold_reasoning(self.rows, self.measure):
            return True
        entries = list(self.items.entries.values())
        rows = self.reference and read_label_rows(self.items.project, self.reference, entries)
        labels = (label for row in rows or () for label in row["labels"])
        return any(reasoning_and_answer(label)[0] is not None for label in labels)

    def _verdict_holds(self, cell: Cell, slot: Case | Grade, judge: StoredJudge) -> bool:
        """Whether one cell is what the judge's stored replies give today.

        If the file is of today's revision, only a score whose question was asked twice is checked.
        """
        is_corrected = self.scores.revision != self.measure.revision
        is_score = isinstance(cell, float)
        if cell == "scorer_error" or not (is_score or is_corrected):
            return True
        if not isinstance(slot, Case):
            return cell == cell_of(slot)
        requests = judge.requests(slot)
        if not is_corrected and judge.verdicts.asked_twice.isdisjoint(r.sha256 for r in requests):
            return True
        today = judge.grade_from(slot, list(map(judge.stored_grade, requests)))
        return today.cell == cell and (scoring_models([today]).issubset(self.scores.served_models))

    def _rationales_hold(self, judge: StoredJudge) -> bool:
        """Whether each score still follows from the reply that has its rationale.

        This is for a dataset whose inputs are absent, so that no question can be rebuilt.
        """
        by_rationale: dict[str, set[Cell]] = {}
        for replies in judge.verdicts.by_request.values():
            for grade in (judge.read(reply, Case()) for reply in replies):
                by_rationale.setdefault(grade.rationale, set()).add(grade.cell)
        notes = read_score_notes(self.items.project, self.run, self.scores)
        rationales = {(one["item"], one["replicate"]): one.get("rationale", "") for one in notes}
        for row, cell in zip(self.rows, self.scores.cells, strict=True):
            today = by_rationale.get(rationales.get((row["item"], row["replicate"]), ""), set())
            if isinstance(cell, float) and (cell not in today or "unreadable_reply" in today):
                return False
        return True


def judge_as_stored(measure: Judge, verdicts: Verdicts) -> StoredJudge | None:
    """Return a judge that reads stored replies, or None if its rubric is refused today."""
    try:
        return StoredJudge(measure, verdicts)
    except EvhError:
        return None


def hold_reasoning(rows: Iterable[OutputRow], measure: Scored) -> bool:
    """Whether any output holds reasoning, which the first release scored with the answer."""
    for row in rows:
        with suppress(LookupError):
            if part_to_score(row["output"], measure)[0] is not None:
                return True
    return False
