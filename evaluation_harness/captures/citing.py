"""Refuse to change a capture that a dataset, a label set or another capture depends on."""

from __future__ import annotations

from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import capture_chain, capture_folder, list_captures
from evaluation_harness.store.datasets import list_datasets
from evaluation_harness.store.labels import own_label_sets
from evaluation_harness.store.project import Project
from evaluation_harness.store.snapshots import snapshot
from evaluation_harness.text.phrasing import listed


def require_uncited(project: Project, name: str, remedy: str, *, keeps_ids: bool) -> None:
    """Raise `EvhError` if anything was made from the capture `name` or from a continuation of it.

    Pass `keeps_ids` for a change that keeps every record's id. A continuation relies only on which
    ids the capture holds, so it does not block such a change.
    """
    project = snapshot(project)
    citations: dict[str, str | None] = {}
    for dataset in list_datasets(project):
        citations[f"the dataset `{dataset.dataset}`"] = dataset.made_from.capture
        for header in own_label_sets(project, dataset.dataset):
            cited = header.from_outcomes.capture if header.from_outcomes else None
            citations[f"the label set `{header.provenance.set}` of `{header.dataset}`"] = cited
    if not keeps_ids:
        citations |= {f"the capture `{c.capture}`": c.continues for c in list_captures(project)}
    citers = [who for who, cited in citations.items() if cited and _reaches(project, cited, name)]
    if citers:
        raise EvhError(f"the capture `{name}` is cited by {listed(citers)}", remedy)


def _reaches(project: Project, cited: str, name: str) -> bool:
    return capture_folder(project, cited).is_dir() and any(
        capture.capture == name for capture in capture_chain(project, cited)
    )
