"""Recognizes a site's folder, so that private text is never written where it would be published."""

from __future__ import annotations

import os
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import SETTINGS_FILE

SITE = "site"
"""Where a project's site is built by default."""
API = "api"
MANIFEST = f"{API}/manifest.json"


def is_site(folder: Path) -> bool:
    """Return whether `evh catalog` built this folder."""
    manifest = folder / MANIFEST
    is_there = os.path.isfile(manifest)  # noqa: PTH113 (`Path.is_file` raises on too long a name)
    return is_there and b'"generator": "evh"' in manifest.read_bytes()


def refuse_inside_site(path: Path) -> None:
    """Refuse a file that is in a built site, or where a project's site will be built."""
    # A link in a site would be replaced by the file, so the folder counts as well as the target.
    real = [Path(os.path.realpath(path)).parent, Path(os.path.realpath(path.parent))]
    # And a site may itself be a link, or hold one to a folder elsewhere.
    typed = Path(os.path.normpath(path.absolute())).parent
    folders = {folder for start in (*real, typed) for folder in (start, *start.parents)}
    if any(_is_default_site(folder) or is_site(folder) for folder in folders):
        raise EvhError(
            "this file would hold private text, and its path is inside the site's folder, "
            "which is published",
            "Name a file outside it, with --out.",
            file=str(path),
        )


def _is_default_site(folder: Path) -> bool:
    """Return whether this is a project's `site/`. Case is ignored, as on some file systems."""
    return folder.name.casefold() == SITE and (folder.parent / SETTINGS_FILE).is_file()
