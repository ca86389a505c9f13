"""Joins a sheet's record to the runs it cites, to tell what each row showed and whose it was."""

from __future__ import annotations

from functools import cache, cached_property, partial

from pydantic import JsonValue

from evaluation_harness.labels.outputs import outputs_of
from evaluation_harness.labels.retyped import squeezed
from evaluation_harness.labels.sheet import cell_text
from evaluation_harness.labels.sheet_rows import in_columns
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run, list_runs
from evaluation_harness.store.sheets import SheetRecord, SheetRow


class RecordedSheet:
    """A sheet's record, with the outputs that it showed looked up in the stored runs."""

    def __init__(self, project: Project, record: SheetRecord) -> None:
        self.record = record
        self._project = project
        self.items = {row.item for row in record.rows}
        self._outputs_of = cache(lambda run: outputs_of(project, self._runs[run]).by_item)

    @cached_property
    def _runs(self) -> dict[str, Run]:
        """The runs on the sheet's dataset by id, oldest first."""
        runs = list_runs(self._project)
        return {run.run: run for run in runs if run.dataset == self.record.dataset}

    def runs_of(self, row: SheetRow) -> list[Run]:
        """Return one run for each arm that gave the row's output, or [] if all are gone.

        If a run has been removed, any other run that holds the same output stands in for it.
        """
        if not self.has_baseline(row):
            return []
        runs = [run for run in row.runs if run in self._runs]
        if len(runs) < len(row.runs):
            runs = [*filter(partial(self._holds, row), self._runs), *runs]
        return list({self._runs[run].arm: self._runs[run] for run in runs}.values())

    def has_baseline(self, row: SheetRow) -> bool:
        """Return False if the row is a pair whose baseline's run is gone, and otherwise True."""
        return not row.baseline_run or row.baseline_run in self._runs

    def shown(self, row: SheetRow) -> dict[str, JsonValue]:
        """Return the outputs that the row showed, by column, if their runs still exist."""
        if not (runs := self.runs_of(row)):
            return {}
        sides = [runs[0].run, *filter(None, [row.baseline_run if self.record.is_blind else None])]
        return in_columns([self._outputs_of(run)[row.item][0] for run in sides], row.is_swapped)

    @cached_property
    def texts(self) -> set[str]:
        """The text of every output on the sheet, with its spacing normalized."""
        shown = (one for row in self.record.rows for one in self.shown(row).values())
        return {squeezed(cell_text(one)) for one in shown}

    def _holds(self, row: SheetRow, run: str) -> bool:
        outputs = self._outputs_of(run).get(row.item, [])
        return any(digest(one) == row.output_sha256 for one in outputs[:1])
