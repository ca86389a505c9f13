"""Check that each reference's latest revision still agrees with its label sets and ancestors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.answers import answers_in
from evaluation_harness.labels.inheritance import unreached_by
from evaluation_harness.store.content import read_entries, read_label_rows, read_rows_of_each
from evaluation_harness.store.datasets import Dataset, lineage
from evaluation_harness.store.labels import (
    Reference,
    interleaved_error,
    is_interleaved,
    own_label_sets,
    read_revisions,
    reference_folder,
)
from evaluation_harness.store.names import file_name
from evaluation_harness.store.stored import entries_of
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.validation.datasets import SoundDataset
from evaluation_harness.validation.report import Report


def check_current_references(report: Report, datasets: Mapping[str, SoundDataset]) -> None:
    """Find the faults that a git merge can leave in references even when every file is intact."""
    for sound in datasets.values():
        for folder in _revision_folders(report, sound.header):
            try:
                _check_latest(report, sound.header, folder)
            except (EvhError, OSError, ValueError, LookupError, TypeError):
                continue  # A damaged file is a finding already.


def _revision_folders(report: Report, dataset: Dataset) -> Iterator[Path]:
    tiers = report.project.data / "references"
    for tier in [tiers / "gold", *entries_of(tiers / "silver", "*/")]:
        yield tier / file_name(dataset.dataset)


def _check_latest(report: Report, dataset: Dataset, folder: Path) -> None:
    project = report.project
    if not (revisions := read_revisions(project, folder)):
        return
    latest = revisions[-1]
    if is_interleaved(revisions):
        report.findings.append(interleaved_error(project, latest))
        return
    _check_sources(report, dataset, latest)
    if (promoted_at := latest.promoted_at) is not None:
        # A later promotion on a descendant was made with these labels in view.
        report.notes += map(str, unreached_by(project, dataset, latest, promoted_by=promoted_at))


def _check_sources(report: Report, dataset: Dataset, reference: Reference) -> None:
    """Report labels in the reference that the label set they came from does not hold.

    Two branches may each import a set of the same name, and a merge keeps only one of them.
    """
    project = report.project
    entries, named = read_entries(project, dataset), {one.set for one in reference.sets}
    # A set may since have been shadowed by a nearer one of the same name.
    sources = [
        label_set
        for member in lineage(project, dataset)
        for label_set in own_label_sets(project, member.dataset)
        if label_set.provenance.set in named
    ]
    present = {one.provenance.set for one in sources}
    rows = (row for row in read_label_rows(project, reference, entries) if row["set"] in present)
    unmatched = dict.fromkeys((row["set"], row["item"], answers_in(row)) for row in rows)
    for label_set, own in zip(sources, read_rows_of_each(project, sources, entries), strict=True):
        for row in own:
            unmatched.pop((label_set.provenance.set, row["item"], answers_in(row)), None)
        if not unmatched:
            break
    strays = [name for name, _, _ in unmatched]
    if strays:
        sets = listed(f"`{name}`" for name in dict.fromkeys(strays))
        report.fault(
            reference_folder(project, reference),
            f"it takes {count(len(strays), 'label')} from {sets}, which now says otherwise: "
            "a merge may have kept another label set of that name",
            "Import the labels that were lost under a new --set, and promote the sets you mean.",
        )
