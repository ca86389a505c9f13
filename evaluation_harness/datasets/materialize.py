"""Restores a dataset's inputs that are kept out of git, from other datasets, captures and URLs.

An input is accepted only if it has its item's hash.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pydantic import JsonValue

from evaluation_harness.captures.records import read_chain
from evaluation_harness.datasets.pinned import Pin, fetch_items
from evaluation_harness.errors import EvhError
from evaluation_harness.store.content import read_entries, read_inputs
from evaluation_harness.store.datasets import Dataset, lineage, list_datasets, sources_file
from evaluation_harness.store.hashing import digest, digest_bytes, digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.stored import RESTORE, rows_to_bytes
from evaluation_harness.store.writing import write_file
from evaluation_harness.text.phrasing import count


def materialize(project: Project, dataset: Dataset) -> dict[str, int]:
    """Restore the dataset's file of inputs, and return how many came from each kind of place.

    The result is empty if there was nothing to restore.
    """
    path = project.inside(sources_file(project, dataset.dataset))
    if dataset.sources_sha256 is None or (
        path.is_file() and digest_file(path) == dataset.sources_sha256
    ):
        return {}
    entries = read_entries(project, dataset)
    inputs: dict[str | None, JsonValue] = {None: None}
    missing = [entry for entry in entries if entry["sha256"] not in inputs]
    restored: dict[str, int] = {}
    places = {"other datasets": _in_datasets, "captures": _in_captures, "URLs": _at_urls}
    for place, look in places.items():
        if missing:
            inputs |= {digest(body): body for body in look(project, missing)}
            still = [entry for entry in missing if entry["sha256"] not in inputs]
            restored[place], missing = len(missing) - len(still), still
    if missing:
        raise _not_found(project, dataset, missing)
    data = rows_to_bytes({"item": e["item"], "input": inputs[e["sha256"]]} for e in entries)
    if digest_bytes(data) != dataset.sources_sha256:
        raise EvhError(f"the header of `{dataset.dataset}` does not match its items", RESTORE)
    write_file(project, path, data)
    return {place: number for place, number in restored.items() if number}


def _in_datasets(project: Project, missing: Sequence[Entry]) -> Iterator[JsonValue]:
    wanted = {entry["sha256"] for entry in missing}
    for other in list_datasets(project):
        # Another dataset may be as absent or damaged as this one, and is then no help.
        with suppress(EvhError):
            hashes = [entry["sha256"] for entry in read_entries(project, other)]
            if not wanted.isdisjoint(hashes):
                held = zip(hashes, read_inputs(project, other), strict=True)
                yield from (body for sha256, body in held if sha256 in wanted)
                wanted.difference_update(hashes)


def _in_captures(project: Project, missing: Sequence[Entry]) -> Iterator[JsonValue]:
    wanted: dict[str, set[str]] = {}
    for entry in missing:
        if "capture" in (origin := entry.get("origin", {})):
            wanted.setdefault(origin["capture"], set()).add(origin["record"])
    for capture, records in wanted.items():
        yield from (found.record.body for found in read_chain(project, capture, records).values())


def _at_urls(project: Project, missing: Sequence[Entry]) -> Iterator[JsonValue]:
    origins = (entry.get("origin", {}) for entry in missing)
    pins = [
        Pin(origin["url"], origin["url_sha256"]) for origin in origins if "url_sha256" in origin
    ]
    return (item.input for item in fetch_items(project, pins))


def _not_found(project: Project, dataset: Dataset, missing: Sequence[Entry]) -> EvhError:
    made_by_hand = [
        f"`{one.dataset}`"
        for one in reversed(lineage(project, dataset))
        if one.made_from.kind in ("table", "directory", "import")
    ]
    remedy = "Restore data/sources/ from a copy"
    if made_by_hand:
        remedy += f", or repeat the command that made {', then '.join(made_by_hand)}"
    return EvhError(
        f"no dataset, capture or URL here has the input of {count(len(missing), 'item')} "
        f"of `{dataset.dataset}`",
        f"{remedy}.",
        detail=f"the first is {missing[0]['item']}",
    )
