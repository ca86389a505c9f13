"""Checks the inputs that a labeller saw against the items that their labels would go to."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic import JsonValue

from evaluation_harness.datasets.items import may_be_input
from evaluation_harness.labels.sheet import CUT
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset, descendants, lineage
from evaluation_harness.store.project import Project
from evaluation_harness.tables.cells import parsed
from evaluation_harness.tables.writing import unguard


def may_show(cell: JsonValue, sha256: str | None) -> bool:
    """Return whether a sheet's `input` cell may be the input with this hash.

    A blank or truncated cell always may.
    """
    if not isinstance(cell, str):
        return cell is None or may_be_input(cell, sha256)
    if not cell.strip() or cell.endswith(CUT):
        return True
    return any(
        may_be_input(body, sha256)
        for text in {cell, unguard(cell), unguard(cell, everywhere=True)}
        for body in (text, parsed(text))
    )


def hashes_in_other_versions(
    project: Project, dataset: Dataset, hashes: Mapping[str, str | None]
) -> dict[str, set[str]]:
    """For each item id, return the hashes of the other inputs that it has in related datasets."""
    root = lineage(project, dataset)[-1]
    others: dict[str, set[str]] = {}
    for relative in [root, *descendants(project, root)]:
        for entry in read_entries(project, relative):
            if (sha256 := entry["sha256"]) and hashes.get(entry["item"], sha256) != sha256:
                others.setdefault(entry["item"], set()).add(sha256)
    return others
