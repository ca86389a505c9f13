"""The report that validation fills in. A damaged file is one finding, and never stops the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import MISPLACED, RESTORE


@dataclass
class Report:
    """The findings, notes and counts of checked files from validating one project."""

    project: Project
    findings: list[EvhError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Remarks that are worth knowing but are not faults. A note never quotes data."""
    not_fetched: list[str] = field(default_factory=list)
    """The captures whose records are kept out of git and are absent from this checkout."""
    checked: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def checking(self, path: Path, kind: str = "") -> Iterator[None]:
        """Record an error in the block as a finding on `path`, and count one check of `kind`."""
        if kind:
            self.checked[kind] += 1
        try:
            yield
        except EvhError as error:
            error.file = error.file or self.project.relative(path)
            # Its traceback would keep the file's whole content alive.
            self.findings.append(error.with_traceback(None))
        except OSError as error:
            self.fault(path, f"this could not be read: {error.strerror}", "Put that right.")
        except (ValueError, LookupError, TypeError) as error:
            # Rows are trusted once their hash matches, so this is a hash that was edited to fit.
            self.fault(path, "this file's rows are damaged", detail=repr(error))

    def fault(self, path: Path, problem: str, remedy: str = RESTORE, detail: str = "") -> None:
        file = self.project.relative(path)
        self.findings.append(EvhError(problem, remedy, file=file, detail=detail))

    def require_place(self, path: Path, expected: Path, what: str) -> None:
        """Raise unless a stored file is at the path that its own content implies."""
        if path != expected:
            problem = f"this holds {what}, so it was renamed or copied"
            raise EvhError(problem, MISPLACED, file=self.project.relative(path))


def in_loops(parents: Mapping[str, str | None]) -> set[str]:
    """Return the names whose chain of parents runs into a loop."""
    children: dict[str | None, list[str]] = {}
    for name, parent in parents.items():
        children.setdefault(parent if parent in parents else None, []).append(name)
    rooted: list[str | None] = [None]
    for parent in rooted:
        rooted += children.get(parent, [])
    return set(parents).difference(rooted)
