"""Record the version of an arm that has a file in the project, when results are imported for it."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run, SystemVersion
from evaluation_harness.store.system_versions import ArmToday
from evaluation_harness.usercode.mentions import mentions_of


def version_at_import(project: Project, arm: str, earlier: Sequence[Run]) -> SystemVersion | None:
    """Return the arm's current version, or None if the arm has no file in the project.

    No code is run, so the version covers the files that the arm's source mentions, and those that
    evh saw it use when it last ran.
    """
    if arm not in ARMS.names(project):
        return None
    hashes = FileHashes(project)
    version = ArmToday(hashes, ARMS.read(project, arm)).version
    mentions = mentions_of(project, version.files)
    ran_as = [run.system for run in earlier if run.arm == arm and run.system]
    keys = {*mentions.modules, *mentions.files, *(ran_as[-1].files if ran_as else ())}
    return version.model_copy(update={"files": {key: hashes.of(key) for key in keys}})
