"""Warn when an earlier site or copy holds text that the project has since stopped publishing."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.store.datasets import list_datasets
from evaluation_harness.store.project import Project
from evaluation_harness.store.settings import read_settings
from evaluation_harness.store.site_folder import API, is_site
from evaluation_harness.text.phrasing import listed


@dataclass(frozen=True)
class Published:
    """The privacy settings that were in force when a site or a copy was made."""

    shown: Sequence[str]
    """The datasets that were not hidden."""
    hidden: Sequence[str]
    egress: Sequence[str]
    public_fields: Sequence[tuple[str, str]]
    """The public fields, as (dataset, field)."""

    @classmethod
    def of(cls, datasets: Sequence[Any], egress: Sequence[str]) -> Published:
        """Build it from the datasets as `evh datasets --json` lists them."""
        return cls(
            [one["dataset"] for one in datasets if one["text"] != "hidden"],
            [one["dataset"] for one in datasets if one["text"] == "hidden"],
            egress,
            [
                (d["dataset"], f)
                for d in datasets
                for f, spec in d["fields"].items()
                if spec["public"]
            ],
        )


def site_exposure(project: Project, folder: Path) -> str | None:
    """Return a warning if the site in this folder holds text that is private today."""
    # A copy never changes what it publishes, and holds no dataset to hold the site against.
    if project.is_copy or not is_site(folder):
        return None
    # The warning may reach a public log, so it names no folder outside the project.
    place = project.relative(folder) if folder.is_relative_to(project.root) else folder.name
    return exposure(project, f"The earlier site in {place}/", lambda: _published_in(folder))


def exposure(project: Project, what: str, read: Callable[[], Published]) -> str | None:
    """Return a warning if the earlier site or copy that `what` names may hold private text.

    This is called when a build has just failed, so it reads as little of the project as it can.
    """
    remedy = "Do not publish it: make it again, or delete it."
    try:
        earlier, datasets = read(), list_datasets(project)
    except (EvhError, OSError, ValueError, LookupError):
        return f"{what} may still hold text that has been hidden since. {remedy}"
    hidden = [one.dataset for one in datasets if one.text == "hidden"]
    if since := [f"`{name}`" for name in hidden if name not in earlier.hidden]:
        return f"{what} may still hold the text of {listed(since)}, hidden since. {remedy}"
    if dropped := [one for one in earlier.egress if one not in _egress(project, earlier)]:
        return f"{what} still holds {listed(dropped)}, which `egress` no longer lists. {remedy}"
    fields = {one.dataset: one.fields for one in datasets}
    if gone := [f"`{name}`" for name in earlier.shown if name not in fields]:
        return f"{what} may still hold the text of {listed(gone)}, removed since. {remedy}"
    if private := [
        f"`{field}` of `{name}`"
        for name, field in earlier.public_fields
        if (spec := fields.get(name, {}).get(field)) and not spec.public
    ]:
        return f"{what} may still hold the values of {listed(private)}, private since. {remedy}"
    return None


def _published_in(site: Path) -> Published:
    datasets, overview = (
        json.loads((site / API / name).read_bytes()) for name in ("datasets.json", "project.json")
    )
    return Published.of(datasets, overview["egress"])


def _egress(project: Project, earlier: Published) -> Sequence[str]:
    """Return today's `egress`, or the earlier one if the settings cannot be read."""
    try:
        return read_settings(project).egress
    except EvhError:
        return earlier.egress
