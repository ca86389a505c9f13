"""Filters and wording that the listings of the terminal, the site and the MCP tools share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime

from evaluation_harness.text.figures import percent
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.shapes import CaptureView, DatasetView, LabelsView, RunView
from evaluation_harness.views.sources.facts import Facts

_ORIGINS = {
    "table": "a table",
    "directory": "a folder",
    "urls": "pinned URLs",
    "import": "imported results",
}


def tagged(datasets: Sequence[DatasetView], tags: Mapping[str, str]) -> list[DatasetView]:
    """Return the datasets that have all of these tags."""
    return [dataset for dataset in datasets if tags.items() <= dataset.tags.items()]


def labels_of(facts: Facts, dataset: str | None) -> LabelsView:
    """Return the label sets, references and agreements of one dataset, or of all of them."""
    names = [dataset] if dataset else [one.dataset for one in facts.datasets()]
    found = list(map(facts.labels, names))
    return LabelsView(
        [one for own in found for one in own.label_sets],
        [one for own in found for one in own.references],
        [one for own in found for one in own.agreements],
    )


def day(time: datetime | None) -> str:
    return time.date().isoformat() if time else ""


def origin_of(dataset: DatasetView) -> str:
    """Describe in a few words what a dataset was made from."""
    made = dataset.made_from
    if made.split:
        return f"the {made.split.side} side of {made.parent}"
    if made.kind == "drop":
        return f"{made.parent} without some items"
    source = _ORIGINS.get(made.kind, f"capture {made.capture}")
    return f"{made.parent} and {source}" if made.parent else source


def capture_notes(capture: CaptureView) -> list[str]:
    notes = {
        f"{percent(capture.sample.rate if capture.sample else 1)} sample": capture.sample,
        f"{capture.n_late:,} late": capture.n_late,
        "scrubbed": capture.scrubbed,
        "not fetched": not capture.fetched,
        "hidden": capture.text == "hidden",
    }
    return [note for note, applies in notes.items() if applies]


def run_notes(run: RunView) -> list[str]:
    notes = {
        "PARTIAL": run.completeness == "PARTIAL",
        "stopped by a race": run.is_raced_out,
        "stale": run.stale,
        "dirty": run.dirty,
        f"imported from {run.imported_from}": run.imported_from,
        f"{run.n_reused:,} reused": run.n_reused,
    }
    return [note for note, applies in notes.items() if applies]


def publication(facts: Facts) -> list[str]:
    """Return sentences that say which datasets' text a public surface shows, and which it hides."""
    egress, datasets = facts.overview().egress, facts.datasets()
    shown = [
        one.dataset + (f" (less {count(one.n_hidden, 'hidden item')})" if one.n_hidden else "")
        for one in datasets
        if one.n_hidden < one.n_items
    ]
    hidden = [one.dataset for one in datasets if one.n_hidden == one.n_items]
    lines = [f"Publishes text ({', '.join(egress)}) of: {listed(shown)}."]
    if not egress or not shown:
        why = "" if egress else ": data/project.yaml lists nothing under `egress`"
        lines = [f"Publishes no dataset's text{why}."]
    lines += [f"Hidden, with figures only: {listed(hidden)}."] * bool(hidden)
    return lines + [
        f"The inputs of the hidden dataset `{name}` are not here, so quotations of them could not "
        f"be looked for. Run `evh dataset-materialize --dataset-id {name}` before you publish."
        for name in hidden
        if not facts.items(name).materialized
    ]
