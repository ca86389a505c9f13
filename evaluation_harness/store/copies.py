"""The manifest `data/published.json`, which marks a project as a copy and hashes its files."""

from __future__ import annotations

from evaluation_harness.store.project import COPY_MANIFEST, Project
from evaluation_harness.store.stored import Stored, read_stored

# A copy has this format only if it holds a race, which an earlier evh would mistake for a gate's
# early stop.
RACED_FORMAT = 2


class CopyManifest(Stored):
    files: dict[str, str]
    """Each file's hash, by its path relative to the copy's folder."""

    @classmethod
    def newest_format(cls) -> int:
        return RACED_FORMAT


def read_copy_manifest(project: Project) -> CopyManifest:
    return read_stored(project, project.root / COPY_MANIFEST, CopyManifest)
