"""What an authored arm is when results are imported under its name."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run, SystemVersion
from evaluation_harness.store.system_versions import ArmToday
from evaluation_harness.usercode.mentions import mentions_of


def version_at_import(project: Project, arm: str, earlier: Sequence[Run]) -> SystemVersion | None:
    """None unless the arm is authored. No code is run, so its files are those that its source
    mentions, and those that evh saw it use when it last ran.
    """
    if arm not in ARMS.names(project):
        return None
    hashes = FileHashes(project)
    version = ArmToday(hashes, ARMS.read(project, arm)).version
    mentions = mentions_of(project, version.files)
    ran_as = [run.system for run in earlier if run.arm == arm and run.system]
    keys = {*mentions.modules, *mentions.files, *(ran_as[-1].files if ran_as else ())}
    return version.model_copy(update={"files": {key: hashes.of(key) for key in keys}})
