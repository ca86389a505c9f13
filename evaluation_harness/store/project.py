"""Locates a project, which is a folder that holds `data/project.yaml`, and paths inside it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evaluation_harness.errors import EvhError

SETTINGS_FILE = "data/project.yaml"
COPY_FOLDER = "data/published"
COPY_MANIFEST = "data/published.json"


@dataclass(frozen=True)
class Project:
    root: Path
    kept: dict[object, Any] | None = field(default=None, compare=False, repr=False, kw_only=True)
    """What has been read so far, if this is a snapshot. See `snapshots.py`."""

    @classmethod
    def at(cls, folder: Path) -> Project:
        """Return the project whose root is exactly this folder."""
        if not (folder / SETTINGS_FILE).is_file():
            raise EvhError(
                f"that folder is not a project: it has no {SETTINGS_FILE}",
                "Run `evh init` there, or name another folder.",
                detail=str(folder),
            )
        return cls(folder.resolve())

    @classmethod
    def find(cls, start: Path) -> Project:
        """Return the nearest project at or above `start`."""
        for folder in (start.resolve(), *start.resolve().parents):
            if (folder / SETTINGS_FILE).is_file():
                return cls(folder)
        raise EvhError(
            f"no project here: neither this folder nor one above it has {SETTINGS_FILE}",
            "Run `evh init` to start one, or pass `evh --project DIR`.",
        )

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def scratch(self) -> Path:
        """The folder for locks, staging and private builds. Deleting it changes no result."""
        return self.root / ".evh"

    @property
    def is_copy(self) -> bool:
        """Whether `copy-data` made it. A copy holds published facts, and can only be read."""
        return (self.root / COPY_MANIFEST).exists()

    def relative(self, path: Path) -> str:
        """Return `path` as files and messages name it: from the root, with forward slashes."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def inside(self, path: Path) -> Path:
        """Return `path`, or raise if a `..` or a symbolic link takes it out of the project."""
        real, root = os.path.realpath(path), os.fspath(self.root)
        if not real.startswith(root + os.sep) and not Path(real).is_relative_to(root):
            raise EvhError(
                "this path leads outside the project",
                "Replace the symbolic link with the file or folder itself.",
                file=self.relative(path),
            )
        return path
