"""Finds and reads the YAML files that users write, such as goals and policies, by name.

Each kind has a folder under `data/`, and a file's stem is the name of the thing that it defines.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Generic

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.store.prompt_files import with_prompt_files
from evaluation_harness.store.yamlfile import A, Location, line_of, read_yaml
from evaluation_harness.text.spelling import suggest


@dataclass(frozen=True)
class AuthoredFolder(Generic[A]):
    """A folder under `data/` whose YAML files are all read into the same model."""

    kind: str
    folder: str
    model: type[A]

    def names(self, project: Project) -> list[str]:
        return list(self._paths(project))

    def path(self, project: Project, name: str) -> Path:
        paths = self._paths(project)
        if name not in paths:
            raise self.unknown(project, name, paths)
        return project.inside(paths[name])

    def read(self, project: Project, name: str) -> A:
        """Read the named file, with the text of each prompt file and rubric file that it names."""
        blame = partial(self._placed, project, name)
        return with_prompt_files(project, self._written(project, name), blame)

    def unknown(self, project: Project, name: str, known: Iterable[str]) -> EvhError:
        """Return the error for a name that is not among the `known` ones."""
        write = f"To add it, write data/{self.folder}/{name}.yaml."
        remedy = f"{suggest(name, known)} {write}".strip()
        return EvhError(f"there is no {self.kind} `{name}`", remedy)

    def blame(self, project: Project, name: str, error: EvhError, *key: str | int) -> EvhError:
        """Return a copy of `error` that points to the line of `key` in the named file."""
        return self._placed(project, name, error, *key)

    def _placed(self, project: Project, name: str, error: EvhError, *key: str | int) -> EvhError:
        file, line = project.relative(self.path(project, name)), self._line(project, name, key)
        return EvhError(error.problem, error.remedy, file=file, line=line, detail=error.detail)

    def _written(self, project: Project, name: str) -> A:
        path = self.path(project, name)
        return read_yaml(path, self.model, project.relative(path))

    def _line(self, project: Project, name: str, key: Location) -> int | None:
        return line_of(self.path(project, name), *key)

    def _paths(self, project: Project) -> Mapping[str, Path]:
        folder, entries = project.data / self.folder, []
        with suppress(OSError):
            entries = os.listdir(folder)  # noqa: PTH208
        paths, clash = _by_stem(folder, frozenset(entries))
        if clash:
            raise EvhError(
                f"the {self.kind} `{clash.stem}` is also defined in {paths[clash.stem].name}",
                "Keep one of the two files.",
                file=project.relative(clash),
            )
        return paths


@lru_cache(maxsize=16)
def _by_stem(folder: Path, entries: frozenset[str]) -> tuple[Mapping[str, Path], Path | None]:
    """Return a folder's YAML files by stem, and the first file whose stem is a duplicate, if any.

    Callers list the folder again for each look-up, and the listing is part of the cache's key.
    """
    paths: dict[str, Path] = {}
    for path in sorted(folder / name for name in entries if not name.startswith(".")):
        if path.suffix.lower() in (".yaml", ".yml") and paths.setdefault(path.stem, path) != path:
            return paths, path
    return paths, None
