"""Keep a built site up to date with its project: decide when to rebuild, and what to serve."""

from __future__ import annotations

import os
import shutil
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evaluation_harness.store.hashing import digest, short
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import RESULT_FOLDERS
from evaluation_harness.store.site_folder import MANIFEST
from evaluation_harness.store.writing import is_being_written

from ..paths import NOT_FOUND
from .changes import Stamps, differing, git_references, stamps

_PARTS_OF_PAGES = ("static/", "shards/")
_LOOK_EVERY_S = 0.2
_RETRY_AFTER_S = 5
_WHILE_WRITING_EVERY_S = 10
_SLOW_BUILD_S = 1


@dataclass(frozen=True)
class Built:
    """A successful build."""

    files: Collection[str]
    manifest: str
    """The manifest's hash, which changes with any file of the site."""


@dataclass(frozen=True)
class Failure:
    """A failed build."""

    reason: str
    keeps_site: bool
    """Whether the earlier site may stay up. It may not if it shows text that must be withheld."""
    may_pass: bool
    """Whether the fault can end with no change to the project, as a full disk can."""


@dataclass(frozen=True)
class State:
    """The last site that may still be served, and the failure that prevents a newer one, if any."""

    site: Built | None = None
    failure: Failure | None = None

    @property
    def version(self) -> str:
        """A hash on whose change pages reload. It is the same for equal content in any process."""
        parts = [self.site and self.site.manifest, self.failure and self.failure.reason]
        return short(digest(parts), 16)


class LiveSite:
    """A site that is rebuilt when its project changes.

    A request always sees the files as they are. Open pages reload only once a change has settled.
    """

    def __init__(
        self,
        project: Project,
        folder: Path,
        build: Callable[[], Built | Failure],
        on_change: Callable[[State], None],
    ) -> None:
        self.state = State()
        self._project, self._folder = project, folder
        self._build, self._on_change = build, on_change
        self._references = git_references(project)
        self._lock, self._is_watched = threading.Lock(), threading.Event()
        self._built_from: Stamps = {}
        self._last_seen: Stamps = {}
        self._built_at = 0.0
        self._building_since: float | None = None
        self._was_built_while_writing = self._awaits_writer = False

    def start(self) -> None:
        """Make the first build, and start watching for changes."""
        self._rebuild(self._stamps())
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        """Wait for any build to end, and begin no other, so that the folder can be removed."""
        self._lock.acquire()

    def read(self, name: str) -> tuple[State, str, bytes | None]:
        """Return the state, and the name and bytes of the file at a path or else of the 404 page.

        The site is rebuilt first if it is out of date. The bytes are None if there is no site.
        """
        with self._lock:
            now = self._stamps()
            changed = differing(self._built_from, now)
            if name.startswith(_PARTS_OF_PAGES):
                # What may be published is settled under data/. A log elsewhere, which may grow
                # all the time, must not cost a build for each script of a page.
                changed = {one for one in changed if one.startswith("data/")}
            if changed or self._is_due():
                self._rebuild(now)
            name, data = self._file(name)
            if data is None and self.state.site:
                self._rebuild(now, has_lost_files=True)
                name, data = self._file(name)
            return self.state, name, data

    def status(self) -> dict[str, str]:
        """Return the version and note that an open page polls for.

        This never waits, so no tab holds a connection.
        """
        self._is_watched.set()
        since, note = self._building_since, ""
        if since is not None and time.monotonic() - since > _SLOW_BUILD_S:
            note = "Rebuilding…"
        elif self._awaits_writer:
            note = "An evh command is writing results. This page will show them when it ends."
        return {"version": self.state.version, "note": note}

    def _follow(self) -> None:
        while self._is_watched.wait():
            self._is_watched.clear()
            with self._lock:
                began = time.monotonic()
                now = self._stamps()
                looking_s = time.monotonic() - began
                if self._has_settled_change(now) or self._is_due():
                    self._rebuild(now)
                self._last_seen = now
            # Sleep longer in a large project, so that scanning takes a small share of the time.
            time.sleep(max(_LOOK_EVERY_S, 4 * looking_s))

    def _has_settled_change(self, now: Stamps) -> bool:
        """Whether a change has settled enough to rebuild for.

        A file that is still being saved, or that grows all the time, has not settled.
        """
        changed = differing(self._built_from, now)
        settled = changed - differing(self._last_seen, now)
        is_writing = bool(changed) and is_being_written(self._project)
        self._awaits_writer = is_writing and any(one.startswith(RESULT_FOLDERS) for one in changed)
        if not is_writing:
            return bool(settled)
        # A run seals one arm after another, and its systems may fill caches of their own.
        has_waited = time.monotonic() - self._built_at > _WHILE_WRITING_EVERY_S
        edits = (one for one in settled if not one.startswith(RESULT_FOLDERS))
        return any(has_waited or one.startswith("data/") for one in edits)

    def _is_due(self) -> bool:
        """Whether a rebuild is needed although no file of the project has changed."""
        site, failure = self.state.site, self.state.failure
        if site and not os.path.isfile(self._folder / MANIFEST):  # noqa: PTH113
            return True
        if failure and failure.may_pass and time.monotonic() - self._built_at > _RETRY_AFTER_S:
            return True
        # A run that is killed reads as cancelled from then on.
        return self._was_built_while_writing and not is_being_written(self._project)

    def _rebuild(self, now: Stamps, *, has_lost_files: bool = False) -> None:
        self._building_since = time.monotonic()
        self._was_built_while_writing = is_being_written(self._project)
        result = self._build()
        if isinstance(result, Failure) and result.may_pass:
            # A file may have been moved while it was read, or `.evh/` deleted under the build.
            result = self._build()
        if isinstance(result, Built):
            state = State(result)
        elif result.keeps_site and self.state.site and not has_lost_files:
            state = State(self.state.site, result)
        else:
            state = State(None, result)
            shutil.rmtree(self._folder, ignore_errors=True)
        earlier, self.state = self.state, state
        self._built_from, self._built_at, self._building_since = now, time.monotonic(), None
        if state.version != earlier.version:
            self._on_change(state)

    def _file(self, name: str) -> tuple[str, bytes | None]:
        """Read a file of the site, or else the 404 page.

        Only what the build wrote is served, so no path leads out of the site.
        """
        if self.state.site:
            name = name if name in self.state.site.files else NOT_FOUND
            with suppress(OSError):
                if not (self._folder / name).is_symlink():
                    return name, (self._folder / name).read_bytes()
        return name, None

    def _stamps(self) -> Stamps:
        return stamps(self._project, self._references)
