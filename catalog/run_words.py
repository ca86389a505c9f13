"""Describe a run's status in the words that pages use. The JSON keeps the status codes."""

from __future__ import annotations

from evaluation_harness.store.runs import RunStatus
from evaluation_harness.views.shapes import RunView

_STATES: dict[RunStatus, str] = {
    "DECIDED": "Finished",
    "DECIDED_EARLY": "Stopped with enough evidence",
    "RUNNING": "Still running",
    "CANCELLED": "Stopped before the end",
    "RUN_ERROR": "Ended by an error",
}


def state(run: RunView) -> str:
    return "Stopped by a race" if run.is_raced_out else _STATES[run.status]


def warnings(run: RunView) -> list[str]:
    notes = {
        "incomplete": run.completeness == "PARTIAL" or run.is_raced_out,
        "stale": run.stale,
        f"{run.n_cut_short or 0:,} cut short": run.n_cut_short,
    }
    return [note for note, applies in notes.items() if applies]


def remarks(run: RunView) -> list[str]:
    notes = {
        f"imported from {run.imported_from}": run.imported_from,
        f"{run.n_reused:,} reused": run.n_reused,
    }
    return [note for note, applies in notes.items() if applies]
