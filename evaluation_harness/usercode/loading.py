"""Imports the object that a reference such as `path/to/file.py:name` names."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest, short
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_file
from evaluation_harness.text.spelling import suggest
from evaluation_harness.usercode.faults import blame
from evaluation_harness.usercode.modules import Namespace, SourceOnlyLoader
from evaluation_harness.usercode.watch import current_watch, unwatched, watching


def load(project: Project, reference: str) -> Any:
    """Import what `path.py:name` or `package.module:name` names. Without `:name`, the module.

    Within one watch a module is imported once. Outside a watch, it is imported afresh on each call.
    If the reference itself is wrong, the error has no `file`, and the caller should supply one.
    """
    watch = current_watch()
    if watch is None or watch.project != project:
        with watching(project):
            return load(project, reference)
    place, _, name = reference.rpartition(":") if ":" in reference else (reference, "", "")
    found = _import(project, watch.namespace, place.strip().replace("\\", "/"))
    for part in name.split(".") if name else ():
        if not hasattr(found, part):
            known = [key for key, value in vars(found).items() if key[0] != "_" and callable(value)]
            raise EvhError(f"{place} defines no `{name}`", suggest(part, known) or "Define it.")
        found = getattr(found, part)
    return found


def load_function(project: Project, reference: str) -> Callable[..., Any]:
    """Import like `load`, and raise if the result is not callable."""
    found: Callable[..., Any] = load(project, reference)
    if not callable(found):
        raise EvhError(
            f"`{reference}` is of type {type(found).__name__}, which cannot be called",
            "Name a function.",
        )
    return found


def _import(project: Project, namespace: Namespace, place: str) -> ModuleType:
    path = _file_of(project, place)
    for folder in [path.parent, project.root] if path else [project.root]:
        namespace.search(folder)
    try:
        return _import_file(project, path) if path else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError):
            cause = f"there is no module `{error.name}`"
            remedy = "Install it in the environment that runs evh, or correct the import."
        elif isinstance(error, SyntaxError):
            cause, remedy = "it has a syntax error", "Correct the line."
        else:
            cause = f"it raised {type(error).__name__}"
            remedy = "Correct the code, or move what should not run on import into a function."
        raise blame(project, error, f"{place} cannot be imported: {cause}", remedy) from None


def _file_of(project: Project, place: str) -> Path | None:
    """Return the project file at `place`, or None if `place` is a module's dotted name."""
    if not place.endswith(".py"):
        if all(part.isidentifier() for part in place.split(".")):
            return None
        place += ".py"
    path = Path(os.path.normpath(project.root / place))
    if not Path(os.path.realpath(path)).is_relative_to(project.root):
        raise EvhError(
            "this code lies outside the project",
            "Move it into the project, or install it and name it as `package.module:function`.",
            detail=place,
        )
    if not is_file(path):
        with unwatched():
            near = [*project.root.glob("*.py"), *project.root.glob("[!.]*/*.py")]
        hint = suggest(place, map(project.relative, near))
        raise EvhError(
            f"there is no file {place}", f"{hint} Paths start at the project's root.".strip()
        )
    return path


def _import_file(project: Project, path: Path) -> ModuleType:
    """Import a project file, under its dotted name if that name leads to it.

    The dotted name makes relative imports and pickles work.
    """
    parts = Path(project.relative(path)).with_suffix("").parts
    if all(part.isidentifier() for part in parts) and _leads_here(project, parts[0]):
        module = importlib.import_module(".".join(parts))
        if module.__file__ and path.samefile(module.__file__):
            return module
    name = f"evh_project_{short(digest(parts), 8)}"
    if name not in sys.modules:
        loader = SourceOnlyLoader(name, str(path))
        spec = importlib.util.spec_from_loader(name, loader)
        assert spec is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _leads_here(project: Project, top_name: str) -> bool:
    """Return whether importing this name gives the project's file or folder, not a library's."""
    if top_name in sys.modules and getattr(sys.modules[top_name], "__spec__", None) is None:
        return False
    spec = importlib.util.find_spec(top_name)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return not {str(project.root / top_name), f"{project.root / top_name}.py"}.isdisjoint(places)
