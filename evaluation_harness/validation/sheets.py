"""Validate the records of labelling sheets, and the labels that cite them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from evaluation_harness.errors import EvhError
from evaluation_harness.store.datasets import dataset_exists
from evaluation_harness.store.labels import ROWS, SET_HEADER, LabelSet
from evaluation_harness.store.sheets import read_sheet_record, sheet_record_files
from evaluation_harness.store.stored import entries_of, read_rows, read_stored
from evaluation_harness.validation.datasets import SoundDataset
from evaluation_harness.validation.report import Report


def check_sheets(report: Report, datasets: Mapping[str, SoundDataset]) -> None:
    """Check that each sheet's record fits its dataset, and that every cited record exists.

    A record may cite a run that has been removed, since importing then looks in the other runs.
    """
    project, files = report.project, sheet_record_files(report.project)
    for path in files:
        with report.checking(path, "sheet record"):
            record = read_sheet_record(project, path)
            name, sound = record.dataset, datasets.get(record.dataset)
            if not dataset_exists(project, name):
                report.fault(path, f"it was made on the dataset `{name}`, which is missing")
            elif sound and sound.header.sha256 != record.dataset_sha256:
                report.fault(path, f"it was made on other items than the dataset `{name}` holds")
    names = {path.stem for path in files}
    for folder in entries_of(project.data / "labels", "*/*/"):
        # A label set that cannot be read is a finding already.
        with suppress(EvhError, OSError, ValueError, TypeError):
            header = read_stored(project, folder / SET_HEADER, LabelSet)
            rows = read_rows(project, folder / ROWS, header.rows_sha256)
            for name in sorted({row["sheet"] for row in rows if "sheet" in row} - names):
                report.fault(
                    folder,
                    f"its labels come from the sheet {name}, whose record is missing",
                    "Commit data/sheets/ where the sheet was written, or restore it from git.",
                )
