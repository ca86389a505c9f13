"""Detect and correct imports that evh's first release misread, using only the stored files."""

from __future__ import annotations

from collections import Counter

from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Numbers, Run

REPEATS_AS_ITEMS = (
    "it seems to count promptfoo's repeats as items, "
    "so its log must be imported again with a new --dataset-id"
)

_MISREADINGS = {
    "promptfoo": "repeats as items, and other tests' named scores as missing",
    "inspect": "a grader's tokens, cost and time as the arm's, and left out cached input",
    "lm-eval": "a filter's result as the model's output, and another task's metrics as missing",
}


def first_release_tool(run: Run) -> str | None:
    """Return the tool that a run was imported from, if the first release imported it."""
    return run.imported.tool if run.imported and run.format == 1 else None


def counts_repeats_as_items(project: Project, run: Run, dataset: Dataset) -> bool:
    """Whether the run's items look like promptfoo's `--repeat`, with most inputs duplicated.

    Tests that differ only in their assertions look the same. Importing the log again settles it.
    """
    if first_release_tool(run) != "promptfoo" or dataset.made_from.kind != "import":
        return False
    copies = Counter(entry["sha256"] for entry in read_entries(project, dataset) if entry["sha256"])
    return 2 * sum(n > 1 for n in copies.values()) > len(copies)


def without_cached_costs(run: Run, numbers: Numbers) -> Numbers:
    """Return the run's numbers with the cost of promptfoo's cached replies unknown, not zero.

    Those replies can be recognised because only they were stored with no latency.
    """
    if first_release_tool(run) != "promptfoo":
        return numbers
    usage = zip(numbers.cost_usd, numbers.latency_ms, strict=True)
    costs = [None if (cost, latency) == (0, None) else cost for cost, latency in usage]
    return numbers.model_copy(update={"cost_usd": costs})


def misreading_note(run: Run) -> str | None:
    """Return a note for `validate` if the first release may have misread the run's log."""
    misreading = _MISREADINGS.get(first_release_tool(run) or "")
    return misreading and (
        f"The run `{run.run}` was imported by the first release, which may have taken "
        f"{misreading}. To correct it, give its log to "
        f"`evh import-run --dataset-id {run.dataset}` again."
    )
