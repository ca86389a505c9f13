"""Read the labels that a measure's class numbers stand for. They are text, so no board has them."""

from __future__ import annotations

from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.measures import BaseMeasure
from evaluation_harness.store.project import Project


def read_class_names(
    project: Project, measure: BaseMeasure, dataset: Dataset, reference: Reference | None
) -> list[str]:
    """Return the measure's class labels, by class number. A view must ask the guard first."""
    assert isinstance(measure, OutputMeasure)
    scorer, items = measure.scorer(project), Items(project, dataset)
    grader = Grader(scorer, measure, items, reference)
    return scorer.class_names(grader.labels_of_each_item())
