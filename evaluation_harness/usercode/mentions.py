"""Finds the modules, files and variables that Python source mentions, without running it.

This is for code that cannot be watched as it runs, such as a child process's.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_file
from evaluation_harness.usercode.paths import own_path

_OUTPUT_WORD = re.compile(
    r"(?<![a-z])(logs?|out|outputs?|results?|cache|state|tmp|temp|db|sqlite|lock|pid)(?![a-z])"
)
_VARIABLE_READERS = ("getenv", "environ", "environ.get", "environ.setdefault")


@dataclass
class Mentions:
    """What some Python files refer to, as far as their source shows."""

    modules: set[str] = field(default_factory=set)
    """The files given, and the project modules that they import, directly or not."""
    files: set[str] = field(default_factory=set)
    """The other project files that a string in those modules names, but for `likely_outputs`."""
    likely_outputs: set[str] = field(default_factory=set)
    """The files that a string names, and whose own names suggest that the code writes them."""
    variables: set[str] = field(default_factory=set)
    """The environment variables that those modules read by name."""


def mentions_of(project: Project, sources: Iterable[str]) -> Mentions:
    """Scan Python files, and the project modules that they import, for what they mention.

    `sources` are paths relative to the project's root.
    """
    found, waiting = Mentions(), list(sources)
    starts = [*{(project.root / source).parent for source in waiting}, project.root]
    while waiting:
        if (source := waiting.pop()) in found.modules:
            continue
        found.modules.add(source)
        path = project.root / source
        folders = [path.parent, *starts]
        for node in _nodes(path):
            waiting += _present(project, _imported(node, path, folders))
            found.variables.update(_variables(node))
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.files.update(_present(project, (folder / node.value for folder in folders)))
    found.files -= found.modules
    found.likely_outputs = set(filter(sounds_written, found.files))
    found.files -= found.likely_outputs
    return found


def module_files(folder: Path, name: str) -> Iterator[Path]:
    """Yield the files that importing a dotted name from this folder could run."""
    for part in filter(None, name.split(".")):
        yield from (folder / f"{part}.py", folder / part / "__init__.py")
        folder /= part


def sounds_written(name: str) -> bool:
    """Return whether the name of a file or a flag suggests a place that a program writes to."""
    return bool(_OUTPUT_WORD.search(name.lower()))


def _nodes(path: Path) -> Iterable[ast.AST]:
    try:
        return ast.walk(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError, RecursionError):
        return ()


def _imported(node: ast.AST, source: Path, folders: list[Path]) -> Iterator[Path]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        package = ""
        if isinstance(node, ast.ImportFrom):
            package = node.module or ""
            folders = list(source.parents[node.level - 1 : node.level]) if node.level else folders
        for folder in folders:
            for alias in node.names:
                yield from module_files(folder, f"{package}.{alias.name}")


def _variables(node: ast.AST) -> Iterator[str]:
    match node:
        case (
            ast.Call(func=reader, args=[ast.Constant(value=str(name)), *_])
            | ast.Subscript(value=reader, slice=ast.Constant(value=str(name)), ctx=ast.Load())
        ) if ast.unparse(reader).removeprefix("os.") in _VARIABLE_READERS:
            yield name


def _present(project: Project, paths: Iterable[Path]) -> list[str]:
    return [own for path in filter(is_file, paths) if (own := own_path(project, str(path)))]
