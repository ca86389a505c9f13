"""Load a built-in or project importer by name, and say where its errors come from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, chdir, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from evaluation_harness import usercode
from evaluation_harness.captures.builtin import BuiltIn
from evaluation_harness.captures.contract import Importer
from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest, digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import entries_of
from evaluation_harness.text.spelling import suggest

_BUILT_IN = {
    "jsonl": "files:JsonLines",
    "tsv": "files:Delimited",
    "csv": "files:Delimited",
    "github": "github:GitHub",
    "langfuse": "langfuse:Langfuse",
    "otel": "otel:Otel",
}


@dataclass(frozen=True)
class Source:
    """A loaded importer, with the name and code hash that a capture records for it."""

    project: Project
    name: str
    """The importer's name, as the capture's manifest records it."""
    sha256: str
    importer: Importer

    @property
    def built_in(self) -> BuiltIn | None:
        return self.importer if isinstance(self.importer, BuiltIn) else None

    def read(self, query: dict[str, Any]) -> Iterator[object]:
        """Yield the importer's records, turning an exception in user code into an `EvhError`."""
        try:
            yield from self.importer.records(query)
        except EvhError:
            raise
        except (Exception, SystemExit) as error:
            if self.built_in:
                raise
            raise _blamed(self.project, self.name, error) from None

    def placed(self, error: EvhError) -> EvhError:
        """Add to an error the file and line of the record that was read last, if they are known."""
        if self.built_in and not error.file:
            error.file, error.line = self.built_in.place
        return error


@contextmanager
def open_source(project: Project, name: str, options: Mapping[str, Any]) -> Iterator[Source]:
    """Load the importer `name` for the length of a `with` block.

    Inside the block, relative paths start at the project's root.
    """
    reference = _own_code(project, name)
    surroundings: AbstractContextManager[object] = (
        usercode.watching(project) if reference else chdir(project.root)
    )
    with surroundings:
        if reference is None:
            place, _, attribute = _BUILT_IN[name].partition(":")
            module = import_module(f"evaluation_harness.importers.{place}")
            sha256 = digest_file(Path(module.__file__ or ""))
            yield Source(project, name, sha256, getattr(module, attribute)(options))
            return
        make = usercode.load_function(project, reference)
        try:
            importer = make(dict(options))
        except (Exception, SystemExit) as error:
            raise _blamed(project, name, error) from None
        if not callable(getattr(importer, "records", None)):
            raise EvhError(f"the importer `{name}` has no method `records(query)`", "Define it.")
        path = project.root / reference.rpartition(":")[0]
        sha256 = digest_file(path) if path.is_file() else digest(reference)
        yield Source(project, name.removeprefix(f"{project.root}/"), sha256, importer)


def _own_code(project: Project, name: str) -> str | None:
    """Return the code reference of the project's importer `name`, or None for a built-in one."""
    if ":" in name or name.endswith(".py"):
        return name if ":" in name else f"{name}:Importer"
    own = {path.stem: path for path in entries_of(project.data / "importers", "*.py")}
    if name in own:
        return f"{project.relative(own[name])}:Importer"
    if name not in _BUILT_IN:
        remedy = f"{suggest(name, [*_BUILT_IN, *own])} Yours goes in data/importers/{name}.py."
        raise EvhError(f"there is no importer `{name}`", remedy)
    return None


def _blamed(project: Project, name: str, error: BaseException) -> EvhError:
    problem = f"the importer `{name}` raised {type(error).__name__}"
    remedy = "Correct it. It is built as `Importer(options)`, and asked for `records(query)`."
    return usercode.blame(project, error, problem, remedy)
