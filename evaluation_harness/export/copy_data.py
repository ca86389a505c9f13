"""`evh copy-data`: write a copy of a project that holds only publishable data, and no code."""

from __future__ import annotations

from pathlib import Path

import yaml

from evaluation_harness.errors import EvhError
from evaluation_harness.export.exposure import Published, exposure
from evaluation_harness.export.folder import replacing, write_into
from evaluation_harness.runs.checkout import Checkout
from evaluation_harness.store.project import COPY_MANIFEST, SETTINGS_FILE, Project
from evaluation_harness.store.theme import THEME_FOLDER, theme_files
from evaluation_harness.text.phrasing import count, excerpt
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.copied import copy_files
from evaluation_harness.views.sources.facts import Facts
from evaluation_harness.views.sources.opening import open_facts

_REVIEWED = ("data/references/", "data/runs/")


def copy_data(project: Project, facts: Facts, out: Path) -> None:
    """Write the copy to `out`.

    If that fails, the error also warns of any text in an earlier copy that has been hidden since.
    """
    try:
        _write_copy(project, facts, out)
    except EvhError as error:
        if _is_only_a_copy(out):
            warning = exposure(project, "The earlier copy", lambda: _published_in(out))
            error.remedy = "\n".join(filter(None, [error.remedy, warning]))
        raise


def _write_copy(project: Project, facts: Facts, out: Path) -> None:
    _require_tracked(project)
    overview = facts.overview()
    settings = {"title": overview.title, "egress": overview.egress}
    with replacing(project, out, _is_only_a_copy) as folder:
        write_into(folder, SETTINGS_FILE, yaml.safe_dump(settings, encoding="utf-8"))
        for name, data in copy_files(facts):
            write_into(folder, name, data)
        for name, data in theme_files(project).items():
            write_into(folder, f"{THEME_FOLDER}/{name}", data)


def _published_in(folder: Path) -> Published:
    copy = open_facts(Project.at(folder), public=True)
    return Published.of(list(map(to_json, copy.datasets())), copy.overview().egress)


def _is_only_a_copy(folder: Path) -> bool:
    return (folder / COPY_MANIFEST).is_file()


def _require_tracked(project: Project) -> None:
    """Raise if git does not track some references or runs, since nobody has reviewed those."""
    checkout = Checkout.of(project)
    untracked = [p for p in (checkout.untracked if checkout else []) if p.startswith(_REVIEWED)]
    if untracked:
        folders = sorted({"/".join(path.split("/")[:3]) for path in untracked})
        raise EvhError(
            f"{count(len(untracked), 'file')} of references and runs are untracked in git:\n"
            + excerpt(folders, 10),
            "Commit them, or remove them.",
        )
