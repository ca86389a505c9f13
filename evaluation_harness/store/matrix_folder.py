"""Reads the folder of arm files, in which a file with a `matrix` defines several arms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Generic

from evaluation_harness.errors import EvhError
from evaluation_harness.store.authored import AuthoredFolder
from evaluation_harness.store.matrix import MATRIX, Matrix, fields_of, read_matrix
from evaluation_harness.store.matrix_checks import check_cell, check_matrix
from evaluation_harness.store.project import Project
from evaluation_harness.store.yamlfile import A, Location, YamlFile, yaml_bytes
from evaluation_harness.text.phrasing import count


class MatrixFolder(AuthoredFolder[A]):
    """An `AuthoredFolder` in which one file may define several names through a `matrix`.

    A name is looked up only in the files whose stem it begins with, so an error in one file does
    not affect the others.
    """

    def names(self, project: Project) -> list[str]:
        """Return every name that the folder's files define.

        A file whose axes cannot be read is listed under its stem, and reading that name raises the
        error.
        """
        made = (self._names_of(project, path) for path in self._paths(project).values())
        return list(dict.fromkeys(name for names in made for name in names))

    def path(self, project: Project, name: str) -> Path:
        paths = self._paths_before(project, name)
        makers = [path for path in paths if name in self._names_of(project, path)]
        if not makers:
            raise self.unknown(project, name, self.names(project))
        if len(makers) > 1:
            # The file with the shorter stem is the one that must have a matrix.
            raise self._source(project, makers[0]).yaml.fault(
                f"the {self.kind} `{name}` is also defined in {makers[1].name}",
                "Rename a value of the matrix, or one of the two files.",
                MATRIX,
            )
        return project.inside(makers[0])

    def matrices(self, project: Project) -> list[Matrix]:
        """Return the matrices whose axes can be read."""
        found = (self._matrix_in(project, path) for path in self._paths(project).values())
        return list(filter(None, found))

    def matrix_of(self, project: Project, name: str) -> Matrix | None:
        """Return the matrix that defines `name`, if any. Its values are `matrix.cells[name]`."""
        found = (self._matrix_in(project, path) for path in self._paths_before(project, name))
        return next((matrix for matrix in found if matrix and name in matrix.cells), None)

    def made_by(self, project: Project, stem: str) -> list[str]:
        """Return the names that the file with this stem defines, or [] if there is no such file."""
        path = self._paths(project).get(stem)
        return list(self._names_of(project, path)) if path else []

    def unreadable_matrix(self, project: Project, name: str) -> EvhError | None:
        """Return the error of a broken matrix that, once fixed, might define or match `name`.

        `name` may be a pattern.
        """
        head, *wild = name.replace("?", "*").replace("[", "*").split("*")
        for stem, path in self._paths(project).items():
            if head.startswith(f"{stem}.") or (wild and f"{stem}.".startswith(head)):
                with suppress(EvhError, OSError):
                    if fault := self._source(project, path).fault_of_axes:
                        return fault
            # A file that is empty, or misspells `matrix`, passes for a single faulty one.
            if head.startswith(f"{stem}.") and not self._matrix_in(project, path):
                try:
                    self.read(project, stem)
                except EvhError as error:
                    return error
        return None

    def unknown(self, project: Project, name: str, known: Iterable[str]) -> EvhError:
        if matrix := next((one for one in self.matrices(project) if one.name == name), None):
            return EvhError(
                f"there is no {self.kind} `{name}`: that file is a matrix of "
                f"{count(len(matrix.cells), self.kind)}",
                f"Did you mean `{name}.*`? Where one is wanted, name it as in "
                f"`{next(iter(matrix.cells))}`.",
            )
        return self.unreadable_matrix(project, name) or super().unknown(project, name, known)

    def blame(self, project: Project, name: str, error: EvhError, *key: str | int) -> EvhError:
        blamed = super().blame(project, name, error, *key)
        if self.matrix_of(project, name):
            blamed.problem = f"in the {self.kind} `{name}`, {error.problem}"
        return blamed

    def _written(self, project: Project, name: str) -> A:
        # A copy, since user code that is handed the params may change them.
        return self._source(project, self.path(project, name)).model_of(name).model_copy(deep=True)

    def _line(self, project: Project, name: str, key: Location) -> int | None:
        return self._source(project, self.path(project, name)).line_of(name, key)

    def _paths_before(self, project: Project, name: str) -> Iterator[Path]:
        paths = self._paths(project)
        return (paths[stem] for stem in sorted(paths) if f"{name}.".startswith(f"{stem}."))

    def _names_of(self, project: Project, path: Path) -> Iterable[str]:
        matrix = self._matrix_in(project, path)
        return matrix.cells if matrix else [path.stem]

    def _matrix_in(self, project: Project, path: Path) -> Matrix | None:
        with suppress(EvhError, OSError):
            return self._source(project, path).matrix
        return None

    def _source(self, project: Project, path: Path) -> _Source[A]:
        file = project.relative(project.inside(path))
        return _source_of(YamlFile(yaml_bytes(path, file), file), path.stem, self.model)


class _Source(Generic[A]):
    """One file's content, parsed lazily. Each stage of reading it is done at most once."""

    def __init__(self, yaml: YamlFile, stem: str, model: type[A]) -> None:
        self.yaml, self._stem, self._model = yaml, stem, model

    @property
    def matrix(self) -> Matrix | None:
        return self._axes if isinstance(self._axes, Matrix) else None

    @property
    def fault_of_axes(self) -> EvhError | None:
        return self._axes if isinstance(self._axes, EvhError) else None

    def model_of(self, name: str) -> A:
        if isinstance(self._models, EvhError):
            raise self._models.with_traceback(None)
        return self._models[name]

    def line_of(self, name: str, key: Location) -> int | None:
        if not self.matrix:
            return self.yaml.line_of(key)
        in_matrix = self.matrix.location_of(name, key)
        return self.yaml.line_of(in_matrix or key) or self.yaml.line_of([MATRIX])

    @cached_property
    def _axes(self) -> Matrix | EvhError | None:
        # Most files have no matrix, and need no parsing to be named. UTF-16 has NUL bytes.
        if MATRIX.encode() not in self.yaml.data.replace(b"\0", b""):
            return None
        try:
            has_matrix = isinstance(self.yaml.fields, dict) and MATRIX in self.yaml.fields
            return read_matrix(self.yaml, self._stem) if has_matrix else None
        except EvhError as error:
            return error

    @cached_property
    def _models(self) -> dict[str, A] | EvhError:
        """The file's models by name, or the error that reading it gave.

        An error in one cell fails the whole file, so that no sweep starts that cannot be finished.
        """
        try:
            if matrix := self.matrix:
                check_matrix(self.yaml, matrix, self._model)
                return {name: self._cell(matrix, name) for name in matrix.cells}
            return self.fault_of_axes or {self._stem: self.yaml.read(self._model)}
        except EvhError as error:
            return error

    def _cell(self, matrix: Matrix, name: str) -> A:
        fields = fields_of(self.yaml, matrix, name)
        try:
            cell = self.yaml.read_as(self._model, fields, lambda key: self.line_of(name, key))
        except EvhError as error:
            error.problem = f"in the arm `{name}`, {error.problem}"
            raise
        check_cell(self.yaml, matrix.settings_of(name), fields)
        return cell


# Keyed by content, so a long-lived process sees every edit.
_source_of = lru_cache(maxsize=1024)(_Source)
