"""Imports project modules from their source, with a separate copy for each piece of user code.

If an arm shared a module with another arm, or with the program that calls evh, it would never be
seen to import that module or to read what the module had cached. It would also run code from before
the last edit.
"""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType

from evaluation_harness.store.project import Project
from evaluation_harness.usercode.paths import own_path

_NEVER_THE_PROJECTS = ("__main__", "__mp_main__", "evaluation_harness")


class SourceOnlyLoader(SourceFileLoader):
    """A loader that always compiles the source, and never reads or writes a `.pyc`.

    A `.pyc` misses an edit that keeps the file's size and is made within one second.
    """

    def get_code(self, fullname: str) -> CodeType:
        return compile(Path(self.path).read_bytes(), self.path, "exec", dont_inherit=True)


@dataclass(eq=False)
class Namespace:
    """The project modules of one piece of user code, and the folders that it imports from."""

    project: Project
    on_missed: Callable[[str], object]
    """Called with each path at which an import would have found a module, had there been one."""
    imported: set[str] = field(default_factory=set)
    _path: list[str] = field(default_factory=list)
    _modules: dict[str, ModuleType] = field(default_factory=dict)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Install this namespace's modules and import path for the duration of the block.

        Other copies of the project's modules are set aside meanwhile, and then put back.
        """
        outer, outer_path = _FINDER.namespace, list(sys.path)
        if outer is self:
            yield
            return
        outer_modules = self._take_modules()
        sys.modules.update(self._modules)
        usual_path = _FINDER.enter(self)
        sys.path[:] = dict.fromkeys([*self._path, *usual_path])
        try:
            yield
        finally:
            self._modules, self._path = self._take_modules(), list(sys.path)
            # Code often adds folders itself, and no other code may import from the project's by
            # accident. Any other may belong to a library, which stays imported.
            added = (os.fspath(f) for f in self._path if f not in (*usual_path, *outer_path))
            sys.path[:] = [*outer_path, *(f for f in added if not own_path(self.project, f))]
            sys.modules.update(outer_modules)
            _FINDER.return_to(outer)

    def search(self, folder: Path) -> None:
        """Add `folder` to the end of the import path, so `keyword.py` cannot shadow Python's."""
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        importlib.invalidate_caches()

    def _take_modules(self) -> dict[str, ModuleType]:
        names = [name for name, module in list(sys.modules.items()) if self._owns(name, module)]
        return {name: sys.modules.pop(name) for name in names}

    def _owns(self, name: str, module: object) -> bool:
        if name.partition(".")[0] in _NEVER_THE_PROJECTS:
            return False
        # A module may put any object in its place, even one whose `__class__` is a module's.
        if not issubclass(type(module), ModuleType):
            return name in self.imported
        # Asking a lazy module for an attribute would load it.
        attributes = object.__getattribute__(module, "__dict__")
        if isinstance(file := attributes.get("__file__"), str):
            # Native code cannot be loaded twice. Folders are fewer than files, so they go first.
            folder = file.rpartition(os.sep)[0]
            return file.endswith(".py") and bool(folder and own_path(self.project, folder))
        with suppress(KeyError, TypeError):
            return any(own_path(self.project, folder) for folder in attributes["__path__"])
        return False


class _Finder:
    """An import hook that lets the usual finders search, then loads project modules from source."""

    def __init__(self) -> None:
        self.namespace: Namespace | None = None
        self._usual_path: list[str] = []

    def enter(self, namespace: Namespace) -> list[str]:
        """Make `namespace` the active one, and return `sys.path` as it is without any namespace."""
        if self.namespace is None:
            self._usual_path = list(sys.path)
            sys.meta_path.insert(0, self)
        self.namespace = namespace
        return list(self._usual_path)

    def return_to(self, namespace: Namespace | None) -> None:
        self.namespace = namespace
        if namespace is None and self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if (namespace := self.namespace) is None:
            return spec
        for place in _missed(namespace.project, name, path or sys.path, spec):
            namespace.on_missed(place)
        loader = spec and spec.loader
        if (
            spec
            and isinstance(loader, SourceFileLoader)
            and own_path(namespace.project, loader.path)
        ):
            spec.loader = SourceOnlyLoader(name, loader.path)
            namespace.imported.add(name)
        return spec


def _missed(
    project: Project, name: str, folders: Sequence[str], spec: ModuleSpec | None
) -> Iterator[str]:
    """Yield the paths at which a new file would change what this import finds."""
    if spec and spec.origin is None:
        yield from (f"{folder}/__init__.py" for folder in spec.submodule_search_locations or ())
        return
    origin = spec and spec.has_location and spec.origin and own_path(project, spec.origin)
    # Libraries try many optional imports, and none of them is meant for the project.
    if (spec and not origin) or not own_path(project, _importing_file()):
        return
    for folder in folders:
        stem = own_path(project, str(Path(folder, name.rpartition(".")[2])))
        if origin in (f"{stem}.py", f"{stem}/__init__.py"):
            return
        if stem:
            yield from (f"{project.root}/{stem}.py", f"{project.root}/{stem}")


def _importing_file() -> str:
    frame: FrameType | None = inspect.currentframe()
    while frame and str(frame.f_globals.get("__name__")).startswith(("importlib", __name__)):
        frame = frame.f_back
    return str(frame.f_globals.get("__file__") or os.sep) if frame else os.sep


_FINDER = _Finder()
