"""Records, in `data/judges/settings/`, the hashes of the `${NAME}` variables that a judge used.

Replies, scores and validations are looked up by those hashes. A machine that lacks the variables
takes the hashes from the last time that the judge scored, so that every arm there is read with the
same judge.
"""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from pathlib import Path

from evaluation_harness.store.chat_variables import hashes_of_settings, setting_names
from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import rubric_sha256
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import Stored, entries_of, read_stored
from evaluation_harness.store.writing import write_file


class JudgeSettings(Stored):
    """The hashes of a judge's variables at one time when it scored."""

    judge_sha256: str
    """The hash of the judge's rubric, and of its address and model as they are written."""
    env: dict[str, str]
    """The hash of each variable's value."""
    used_at: datetime

    @property
    def name(self) -> str:
        return f"{short(self.judge_sha256)}-{short(digest_bytes(self.to_bytes()), 8)}.json"


def settings_files(project: Project, stem: str = "") -> list[Path]:
    return entries_of(_folder(project), f"{stem}*.json")


def with_settings(project: Project, judge: Judge) -> Judge:
    """Return the judge with the hashes of its variables filled in.

    The values set on this machine are used, or else those from when the judge last scored.
    """
    names, here = setting_names(judge.chat), hashes_of_settings(judge.chat)
    if len(here) == len(names):
        return judge.with_env(here) if here else judge
    fitting = [one.env for one in _used(project, judge) if here.items() <= one.env.items()]
    return judge.with_env(fitting[-1] if fitting else dict.fromkeys(names, "unknown") | here)


def record_settings(project: Project, judge: Judge, *, only_if_first: bool = False) -> None:
    """Record the judge's variables, unless they equal the latest record.

    The caller holds the write lock.
    """
    if not judge.env or judge.env != hashes_of_settings(judge.chat):
        return
    used = _used(project, judge)
    if used and (only_if_first or used[-1].env == judge.env):
        return
    # Date it after every stored record, even one made by a clock that was ahead.
    later = [one.used_at + timedelta(microseconds=1) for one in used[-1:]]
    settings = JudgeSettings(
        judge_sha256=_sha256(judge), env=judge.env, used_at=max([datetime.now(UTC), *later])
    )
    write_file(project, _folder(project) / settings.name, settings.to_bytes())


def _used(project: Project, judge: Judge) -> list[JudgeSettings]:
    """Return the judge's recorded settings, oldest first."""
    paths = settings_files(project, short(_sha256(judge)))
    found = (read_stored(project, path, JudgeSettings) for path in paths)
    return sorted(found, key=lambda settings: settings.used_at)


def _sha256(judge: Judge) -> str:
    return digest([rubric_sha256(judge.with_env({})), judge.chat.base_url, judge.chat.model])


def _folder(project: Project) -> Path:
    return project.data / "judges" / "settings"
