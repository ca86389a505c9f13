"""Score an earlier run by the current measures, in memory and without any paid call."""

from __future__ import annotations

from contextlib import suppress

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.current import CurrentScores
from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.scoring.pairs import grader_for
from evaluation_harness.scoring.saving import ScoreFile
from evaluation_harness.scoring.scorer import NOT_ASKED, Scorer
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run
from evaluation_harness.store.scores import Scores, score_key


def free_scorer(project: Project, measure: Scored, current: CurrentScores) -> Scorer:
    """Return a scorer that costs nothing. For a judge, it gives only the stored verdicts."""
    if isinstance(measure, Judge):
        from evaluation_harness.scoring.stored_judge import StoredJudge

        return StoredJudge(measure, current.verdicts(measure))
    assert isinstance(measure, OutputMeasure)
    return measure.scorer(project)


class FreeScores:
    """A callable that scores a stored run on demand.

    It runs the project's Python measures, but calls no judge and writes nothing.
    """

    def __init__(self, project: Project) -> None:
        self._project, self._current = project, CurrentScores(project)
        self._scorers: dict[str, Scorer] = {}

    def __call__(self, run: Run, measure: Scored, reference: Reference | None) -> Scores | None:
        """Return the run's scores on the measure, or None if they cannot be had for free.

        That is so if a judge's verdict is not stored, or the measure cannot run here. `evh rescore`
        reports the cause.
        """
        with suppress(EvhError):
            if (key := measure.model_dump_json()) not in self._scorers:
                self._scorers[key] = free_scorer(self._project, measure, self._current)
            items = self._current.items(read_dataset(self._project, run.dataset))
            grader = grader_for(self._scorers[key], measure, items, reference)
            rows = self._current.outputs(run)
            if NOT_ASKED not in (grades := grader.grade(rows)):
                key = score_key(run, measure, reference)
                return ScoreFile(self._project, run, measure, key, rows, grader).unsaved(grades)
        return None
