"""Write grades to a score file, and find the rows that need to be scored again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.pairs import PairGrader
from evaluation_harness.scoring.scorer import Explained, Grade, cell_of, scoring_models, total_cost
from evaluation_harness.store.content import read_score_notes
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow, ScoreNote
from evaluation_harness.store.runs import Cell, Run, ScorerFailure
from evaluation_harness.store.scores import Scores, fitting_scores, write_scores


def places_to_retry(scores: Scores) -> list[int]:
    """Return the indexes of the cells on which the scorer failed."""
    failures = set(get_args(ScorerFailure))
    return [place for place, cell in enumerate(scores.cells) if cell in failures]


@dataclass(frozen=True)
class ScoreFile:
    """Builds the score file of one run for one score key."""

    project: Project
    run: Run
    measure: Scored
    key: str
    rows: Sequence[OutputRow]
    grader: Grader

    def save(self, grades: Mapping[int, Grade], earlier: Scores | None) -> bool:
        """Store the grades, keyed by row index, on top of the `earlier` scores.

        Return False, and write nothing, if they change nothing.
        """
        kept = earlier if len(grades) < len(self.rows) else None
        cells: list[Cell] = list(kept.cells) if kept else ["no_output"] * len(self.rows)
        for place, grade in grades.items():
            cells[place] = cell_of(grade)
        notes = self._notes(grades, kept)
        details = self._details(list(grades.values()), kept) | self._of_pairs(grades, kept)
        fitting = fitting_scores(FileHashes(self.project), self.run, self.measure, self.key)
        if earlier and earlier.cells == cells:
            same = all(getattr(earlier, name) == value for name, value in details.items())
            # A failure's message may hold a time or an address, and is no reason for a new file.
            if same and (kept or notes == read_score_notes(self.project, self.run, earlier)):
                return False
        if self.grader.scorer.is_paid:
            replies = (g for g in grades.values() if isinstance(g, Explained) and g.served_model)
            costs = [kept.cost_usd if kept else 0.0, *(reply.cost_usd for reply in replies)]
            details["cost_usd"] = total_cost(costs)
        details |= {
            "revision": self.measure.revision,
            "key_order": self.measure.key_order,
            "replaces": [scores.name for scores in fitting],
        }
        write_scores(self.project, self.run, self.key, cells, notes, **details)
        return True

    def unsaved(self, grades: Sequence[Grade]) -> Scores:
        """Return the scores that `save` would store, given every row's grade, without notes."""
        details = self._details(grades, None) | {"served_models": sorted(scoring_models(grades))}
        details |= self._of_pairs(dict(enumerate(grades)), None)
        cells = list(map(cell_of, grades))
        return Scores.model_validate(
            {"key": self.key, "cells": cells, "cells_sha256": "", **details}
        )

    def _notes(self, grades: Mapping[int, Grade], kept: Scores | None) -> list[ScoreNote]:
        notes = {p: _note(self.rows[p], g) for p, g in grades.items() if isinstance(g, Explained)}
        if kept:
            places = {(row["item"], row["replicate"]): p for p, row in enumerate(self.rows)}
            for note in read_score_notes(self.project, self.run, kept):
                if (place := places[note["item"], note["replicate"]]) not in grades:
                    notes[place] = note
        return [notes[place] for place in sorted(notes)]

    def _of_pairs(self, grades: Mapping[int, Grade], kept: Scores | None) -> dict[str, object]:
        if not isinstance(self.grader, PairGrader):
            return {}
        changed = list((kept and kept.order_changed) or [None] * len(self.rows))
        for place, grade in grades.items():
            changed[place] = grade.order_changed if isinstance(grade, Explained) else None
        return {"order_changed": changed, "lacking": self.grader.lacking_places(self.rows)}

    def _details(self, grades: Sequence[Grade], kept: Scores | None) -> dict[str, object]:
        scorer = self.grader.scorer
        details: dict[str, object] = {
            "files": (kept.files if kept else {}) | scorer.files(),
            "absent_scores_one": self.measure.absent_scores_one,
            "pass_fail": scorer.are_pass_fail(grades) and (kept is None or kept.pass_fail),
        }
        labels = self.grader.labels_of_each_item()
        details |= scorer.kept_beside(labels, lambda: self.grader.cases(self.rows))
        if scorer.is_paid:
            models = scoring_models(grades).union(kept.served_models if kept else ())
            details["served_models"] = sorted(models)
            has_failed = "scorer_error" in map(cell_of, grades)
            details["owes_fresh_replies"] = scorer.asks_again and has_failed
        return details


def _note(row: OutputRow, grade: Explained) -> ScoreNote:
    note: ScoreNote = {"item": row["item"], "replicate": row["replicate"]}
    if grade.rationale:
        note["rationale"] = grade.rationale
    if grade.kind:
        note["error_detail"] = ": ".join(filter(None, [grade.kind, grade.detail]))
    return note
