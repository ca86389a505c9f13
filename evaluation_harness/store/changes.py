"""Changes several files as one transaction: either all of the change is made, or none of it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.project import Project
from evaluation_harness.store.readers import without_readers
from evaluation_harness.store.unfinished import (
    STEPS,
    Step,
    Steps,
    hash_at,
    place_of,
    staged_names,
    take_steps,
    unfinished_folder,
)
from evaluation_harness.store.writing import staging_folder, write_durably


@dataclass
class Change:
    """A set of files to write, move and remove. Nothing happens until `make` is called."""

    project: Project
    _steps: dict[str, Step] = field(default_factory=dict)
    _data: dict[str, bytes] = field(default_factory=dict)

    def write(self, path: Path, data: bytes) -> None:
        if path.is_symlink():
            raise EvhError(
                "this file would have to be rewritten, and is a symbolic link",
                "Replace the link with the file itself.",
                file=self.project.relative(path),
            )
        if hash_at(path) != (after := digest_bytes(data)):
            self._data[self._add(path, after=after)] = data

    def move(self, path: Path, target: Path) -> None:
        self._add(path, moves_to=self.project.relative(target))

    def remove(self, path: Path) -> None:
        """Plan to remove a file, or a folder with all its contents, if it exists."""
        if os.path.lexists(path):
            self._add(path)

    def touches(self, path: str) -> bool:
        """Return whether the change alters the file at `path`, relative to the project's root."""
        return any(place.as_posix() in self._steps for place in (Path(path), *Path(path).parents))

    def make(self, command: str, on_wait: Callable[[], object] = lambda: None) -> None:
        """Apply the change, writing files before removing any. The caller holds the write lock."""
        project = self.project
        steps = sorted(self._steps.values(), key=lambda step: step.after is None)
        if not steps:
            return
        with staging_folder(project) as folder:
            for number, step in enumerate(steps):
                self._stage(folder, number, step)
            write_durably(folder / STEPS, Steps(command=command, steps=steps).to_bytes())
            with without_readers(project, on_wait):
                for step in steps:
                    self._require_ready(step)
                folder.rename(unfinished_folder(project))
                take_steps(project)

    def _add(self, path: Path, after: str | None = None, moves_to: str | None = None) -> str:
        name = self.project.relative(path)
        before = hash_at(place_of(self.project, name))
        self._steps[name] = Step(path=name, before=before, after=after, moves_to=moves_to)
        return name

    def _stage(self, folder: Path, number: int, step: Step) -> None:
        path = self.project.root / step.path
        for name in staged_names(number) if step.after else ():
            write_durably(folder / name, self._data[step.path])
            if step.before:
                shutil.copymode(path, folder / name)

    def _require_ready(self, step: Step) -> None:
        """Raise if anything could stop this step, while giving up still changes nothing."""
        path = self.project.root / step.path
        if hash_at(path) != step.before:
            problem = "this file changed while the command was working, so nothing was done"
            raise EvhError(problem, "Run the command again.", file=step.path)
        if step.after:
            path.parent.mkdir(parents=True, exist_ok=True)
        below = () if path.is_symlink() else (Path(found) for found, _, _ in os.walk(path))
        for folder in (path.parent, *below):
            if not os.access(folder, os.W_OK):
                problem = "this folder cannot be written, so nothing was done"
                remedy = "Put that right and run the command again."
                raise EvhError(problem, remedy, file=self.project.relative(folder))
