"""Validate a whole project in stages, checking each against what the earlier ones found sound."""

from __future__ import annotations

from evaluation_harness.store.copies import read_copy_manifest
from evaluation_harness.store.project import COPY_FOLDER, COPY_MANIFEST, Project
from evaluation_harness.store.snapshots import snapshot
from evaluation_harness.store.stored import read_bytes
from evaluation_harness.validation.authored import check_authored
from evaluation_harness.validation.captures import check_captures
from evaluation_harness.validation.datasets import check_datasets
from evaluation_harness.validation.labels import (
    check_judges,
    check_label_sets,
    check_references,
)
from evaluation_harness.validation.references import check_current_references
from evaluation_harness.validation.report import Report
from evaluation_harness.validation.runs import check_runs
from evaluation_harness.validation.sheets import check_sheets
from evaluation_harness.validation.staleness import notes_on_stale_runs


def validate_project(project: Project) -> Report:
    project = snapshot(project)
    report = Report(project)
    if project.is_copy:
        _check_copy(report)
        return report
    captures = check_captures(report)
    datasets = check_datasets(report, captures)
    check_label_sets(report, datasets)
    check_sheets(report, datasets)
    check_references(report, datasets)
    check_current_references(report, datasets)
    check_judges(report, datasets)
    runs = check_runs(report, datasets)
    check_authored(report, captures, datasets, runs)
    report.notes += notes_on_stale_runs(project)
    return report


def _check_copy(report: Report) -> None:
    project = report.project
    with report.checking(project.root / COPY_MANIFEST):
        for path, sha256 in read_copy_manifest(project).files.items():
            with report.checking(project.root / COPY_FOLDER / path, "copied file"):
                read_bytes(project, project.root / COPY_FOLDER / path, sha256)
