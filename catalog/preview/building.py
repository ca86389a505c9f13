"""Build the preview, turn any error into a result, and report the outcome in the terminal."""

from __future__ import annotations

import traceback
from dataclasses import dataclass, field
from pathlib import Path

from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.environment import load_environment
from evaluation_harness.errors import EvhError
from evaluation_harness.export.exposure import site_exposure
from evaluation_harness.store.hashing import digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.site_folder import MANIFEST, is_site

from ..reporting import Report, build_and_report, check_audience
from .live_site import Built, Failure, State


@dataclass
class Builder:
    """Builds the preview's site on request, without letting a failed build stop the server."""

    project: Project
    folder: Path
    address: str
    private: bool
    _report: Report | None = field(default=None, init=False)
    _printed: Report | None = field(default=None, init=False)

    def build(self) -> Built | Failure:
        is_allowed = not self.private
        try:
            load_environment(self.project.root)
            check_audience(self.private)
            is_allowed = True
            self._report = build_and_report(self.project, self.folder, self.address, self.private)
            return Built(self._report.files, digest_file(self.folder / MANIFEST))
        except Exception as error:
            reason = self._explained(error).describe(with_detail=self.private and is_allowed)
            return Failure(reason, is_allowed and self._may_keep(), isinstance(error, OSError))

    def announce(self, state: State) -> None:
        """Print a build's outcome: what is published if that changed, and a line for a rebuild."""
        if state.failure:
            outcome = "the site is out of date" if state.site else "there is no site to show"
            warn(f"The build failed, so {outcome}. {state.failure.reason}")
        elif self._report:
            if self._report != self._printed:
                self._report.print()
            if self._printed:
                say("Rebuilt.")
            self._printed = self._report

    def _may_keep(self) -> bool:
        try:
            is_safe = self.private or not site_exposure(self.project, self.folder)
            return is_safe and is_site(self.folder)
        except OSError:
            return False

    def _explained(self, error: Exception) -> EvhError:
        if isinstance(error, EvhError):
            return error
        if isinstance(error, OSError):
            cause = error.strerror or type(error).__name__
            problem = f"a file could not be read or written: {cause}"
            return EvhError(problem, detail=str(error.filename or ""))
        # A traceback quotes values and local paths.
        return EvhError(
            f"evh itself failed, with {type(error).__name__}",
            "" if self.private else "Pass --private to see why.",
            detail="".join(traceback.format_exception(error)).rstrip(),
        )
