"""Importing project modules: always from their source, and afresh for each piece of user code.

If two arms shared one copy of a module, the second would never be seen to import it or to read
what it had cached, and it would inherit the first one's state.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from evaluation_harness.store.project import Project
from evaluation_harness.usercode.paths import own_path


class SourceOnlyLoader(SourceFileLoader):
    """Neither writes nor trusts a `.pyc`, which misses an edit of equal size within one second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(Path(self.path).read_bytes(), self.path, "exec", dont_inherit=True)


@dataclass(eq=False)
class Namespace:
    """The project modules of one piece of user code. One namespace is in place at a time."""

    project: Project
    names: set[str] = field(default_factory=set)
    _folders: list[str] = field(default_factory=list)
    _set_aside: dict[str, ModuleType] = field(default_factory=dict)

    def put_in_place(self) -> None:
        if _FINDER.namespace is self:
            return
        if _FINDER.namespace is not None:
            _FINDER.namespace._withdraw()
        if _FINDER not in sys.meta_path:
            sys.meta_path.insert(0, _FINDER)
        _FINDER.namespace = self
        sys.modules.update(self._set_aside)
        sys.path.extend(self._folders)

    def search(self, folder: Path) -> None:
        """Import from `folder` too. It comes last, so `keyword.py` cannot displace Python's own."""
        if str(folder) not in self._folders:
            self._folders.append(str(folder))
            sys.path.append(str(folder))
            importlib.invalidate_caches()

    def _withdraw(self) -> None:
        self._set_aside = {
            name: sys.modules.pop(name) for name in list(self.names) if name in sys.modules
        }
        # Code often adds folders itself, and the next arm must not import from them by accident.
        added = [
            folder
            for folder in sys.path
            if folder not in _FINDER.usual_path and own_path(self.project, os.fspath(folder))
        ]
        self._folders = list(dict.fromkeys([*self._folders, *added]))
        sys.path[:] = [f for f in sys.path if f in _FINDER.usual_path or f not in self._folders]


class _Finder:
    """Lets the usual finders search, and takes over the modules that they find in the project."""

    def __init__(self) -> None:
        self.namespace: Namespace | None = None
        self.usual_path = list(sys.path)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or self.namespace is None:
            return spec
        if isinstance(spec.loader, SourceFileLoader):
            if own_path(self.namespace.project, spec.loader.path):
                spec.loader = SourceOnlyLoader(name, spec.loader.path)
                self.namespace.names.add(name)
        elif spec.origin is None:
            folders = spec.submodule_search_locations or ()
            if any(own_path(self.namespace.project, folder) for folder in folders):
                self.namespace.names.add(name)
        return spec


_FINDER = _Finder()
