"""Whether a run still describes its arm. This reads and hashes files, and runs no one's code."""

from __future__ import annotations

import glob
from collections.abc import Mapping
from dataclasses import dataclass, field

from evaluation_harness.store.arms import Arm
from evaluation_harness.store.captures import capture_chain
from evaluation_harness.store.hashing import digest, digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import SystemVersion
from evaluation_harness.store.stored import entries_of


@dataclass
class FileHashes:
    """Today's hashes of project files, each read once."""

    project: Project
    _known: dict[str, str | None] = field(default_factory=dict)

    def of(self, relative: str) -> str | None:
        """A file's hash, or for `folder/` that of the names in it. None if it is not there."""
        if relative not in self._known:
            path = self.project.root / relative
            if relative.endswith("/") and path.is_dir():
                names = [entry.name for entry in entries_of(path) if entry.name != "__pycache__"]
                self._known[relative] = digest([ascii(name) for name in names])
            else:
                self._known[relative] = digest_file(path) if path.is_file() else None
        return self._known[relative]

    def changed(self, recorded: Mapping[str, str | None]) -> list[str]:
        return [path for path, sha256 in recorded.items() if self.of(path) != sha256]


def system_version(hashes: FileHashes, arm: Arm) -> SystemVersion:
    """What the arm's file declares today. Running it adds the files that it turns out to read."""
    project, system = hashes.project, arm.system
    # Leaving defaults out lets a later release add an option without making every run stale.
    declared = system.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={
            "timeout_s": True,
            "http": {"timeout_s"},
            "chat": {"timeout_s", "api_key_env", "price_per_mtok"},
        },
    )
    listed = {
        project.relative(project.root / path)
        for pattern in system.files
        for path in glob.glob(pattern, root_dir=project.root, recursive=True)  # noqa: PTH207
    }
    files = {path: sha256 for path in listed if (sha256 := hashes.of(path))}
    chain = capture_chain(project, system.recorded.capture) if system.recorded else []
    records = [record.sha256 for capture in chain for record in capture.records]
    price = system.chat and system.chat.price_per_mtok
    return SystemVersion(
        kind=system.kind,
        version=system.version,
        sha256=digest([declared, arm.params, files, records]),
        settings_sha256=digest([arm.replicates, price and [price.input, price.output]]),
    )


def outputs_are_reusable(hashes: FileHashes, then: SystemVersion, today: SystemVersion) -> bool:
    return then.sha256 == today.sha256 and not hashes.changed(then.files)


def is_current(hashes: FileHashes, then: SystemVersion, today: SystemVersion) -> bool:
    same_settings = then.settings_sha256 == today.settings_sha256
    return same_settings and outputs_are_reusable(hashes, then, today)
