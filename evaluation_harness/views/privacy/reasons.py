"""What a judge's reasons may quote, beyond the input and the output."""

from __future__ import annotations

from dataclasses import dataclass

from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.judge_measure import Judge, fields_on, source_and_path
from evaluation_harness.store.measures import BaseMeasure
from evaluation_harness.store.preference_measure import Preference
from evaluation_harness.store.runs import Run


@dataclass(frozen=True)
class Quotable:
    """All that a judge was shown about one run's answers. Its reasons need what these need."""

    fields: list[str]
    has_artifacts: bool
    transcripts_of: list[Run]

    @classmethod
    def by(cls, measure: BaseMeasure, run: Run, dataset: Dataset) -> Quotable:
        names = measure.further_material if isinstance(measure, Judge) else ()
        parts = list(map(source_and_path, names))
        sources = {source for source, _ in parts}
        paths = [path for source, path in parts if source == "fields"]
        baseline = measure.baseline if isinstance(measure, Preference) else None
        return cls(
            fields=[one for path in paths for one in fields_on(path, dataset.fields) or [path]],
            has_artifacts="artifacts" in sources,
            transcripts_of=[*filter(None, [run, baseline])] if "transcript" in sources else [],
        )
