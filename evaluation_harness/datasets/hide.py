"""Hides a dataset's text permanently."""

from __future__ import annotations

import shutil

from evaluation_harness.store.datasets import Dataset, dataset_file, descendants
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import write_file

PREVIEW = "preview"
"""The folder of `.evh/` in which `evh catalog-serve` keeps the public site."""


def hide_dataset(project: Project, dataset: Dataset) -> list[str]:
    """Hide a dataset with its versions and splits. Return the names of those newly hidden."""
    shown = [one for one in [dataset, *descendants(project, dataset)] if one.text == "shown"]
    for one in shown:
        hidden = one.model_copy(update={"text": "hidden"})
        write_file(project, dataset_file(project, one.dataset), hidden.to_bytes())
    shutil.rmtree(project.inside(project.scratch / PREVIEW), ignore_errors=True)
    return [one.dataset for one in shown]
