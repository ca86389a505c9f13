"""Plan `evh rename`: rename an arm in its file, its runs, its labels and the files that name it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.housekeeping.authored_edits import rewrite
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.housekeeping.renaming import Renaming, resolve_renaming
from evaluation_harness.labels.outputs import caveat_for
from evaluation_harness.runs.refresh import follow_arms
from evaluation_harness.store.arm_globs import is_glob
from evaluation_harness.store.changes import Change
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.judges import Validation, validation_file, validation_files
from evaluation_harness.store.labels import (
    REFERENCE_HEADER,
    ROWS,
    SET_HEADER,
    Provenance,
    reference_folder,
)
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.project import Project
from evaluation_harness.store.roster import Roster
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.runs import HEADER, run_folder
from evaluation_harness.store.stored import (
    header_bytes,
    read_bytes,
    read_stored,
    rows_to_bytes,
)
from evaluation_harness.store.traces import Trace, list_traces, trace_file
from evaluation_harness.text.phrasing import count, listed


@dataclass(frozen=True)
class Rename:
    """A planned rename: the change to apply, and the lines that describe it."""

    renaming: Renaming
    change: Change
    lines: list[str]
    """What the change does: a line for each authored file, and for each kind of stored file."""
    warnings: list[str]


def plan_rename(project: Project, old: str, new: str) -> Rename:
    """Work out the rename of an arm or a matrix, without applying it."""
    held, change, lines = Holdings(project), Change(project), []
    renaming = resolve_renaming(held, old, new)
    names = renaming.names
    if renaming.file:
        change.move(*renaming.file)
        lines.append("{} is now {}".format(*map(project.relative, renaming.file)))
    runs = [run for run in held.runs if run.arm in names]
    for run in runs:
        set_keys(change, run_folder(project, run.run) / HEADER, arm=names[run.arm])
    lines += [f"{count(len(runs), 'run')} with the same ids and scores"] * bool(runs)
    lines += _carry_labels(held, change, names)
    lines += _carry_validations(change, names)
    lines += _Mentions(held, renaming).rewrite_all(change)
    withheld = {arm for trace in list_traces(project) for arm in trace.arms}
    if arms := sorted({names[arm] for arm in withheld & names.keys()} - withheld):
        change.write(trace_file(project, Trace(arms=arms)), Trace(arms=arms).to_bytes())
    follow_arms(change, lambda arm, _dataset: names.get(arm, arm))
    held.require_unwatched(change)
    return Rename(renaming, change, lines, list(_readers_of_changed_files(held, change)))


def set_keys(change: Change, path: Path, **keys: Any) -> None:
    """Set keys in a stored header and touch no others, so that it keeps its format version."""
    change.write(path, header_bytes(json.loads(read_bytes(change.project, path)) | keys))


def _carry_labels(held: Holdings, change: Change, names: Mapping[str, str]) -> Iterator[str]:
    for label_set in held.label_sets:
        folder, rows = held.folder_of(label_set), held.rows_of(label_set)
        keys: dict[str, Any] = {}
        if label_set.provenance.arm in names:
            keys["provenance"] = _carried(label_set.provenance, names)
        if any(row.get("arm") in names for row in rows):
            data = rows_to_bytes(_carried_rows(rows, names))
            change.write(folder / ROWS, data)
            keys["rows_sha256"] = digest_bytes(data)
        if keys:
            set_keys(change, folder / SET_HEADER, **keys)
            yield f"the label set `{label_set.provenance.set}` of `{label_set.dataset}`"
    for reference in held.references:
        if any(made.arm in names for made in reference.sets):
            path = reference_folder(held.project, reference) / REFERENCE_HEADER
            set_keys(change, path, sets=[_carried(made, names) for made in reference.sets])
            yield f"revision {reference.revision} of {reference.id} on `{reference.dataset}`"


def _carry_validations(change: Change, names: Mapping[str, str]) -> Iterator[str]:
    """Rename the arms in judges' validations. Each gets a new file, since its hash is its name."""
    project = change.project
    for path in validation_files(project):
        found = read_stored(project, path, Validation)
        if any(one.arm in names for one in found.arms):
            data = found.with_arms_renamed(names).to_bytes()
            change.write(validation_file(project, found.rubric_sha256, data), data)
            change.remove(path)
            yield f"a judge's validation against `{found.label_set}` on `{found.dataset}`"


def _carried(made: Provenance, names: Mapping[str, str]) -> dict[str, Any]:
    if made.arm is None or made.arm not in names:
        return made.model_dump()
    new = names[made.arm]
    by = new if made.by == made.arm else made.by
    return made.model_dump() | {"arm": new, "by": by, "caveat": caveat_for(new)}


def _carried_rows(rows: list[LabelRow], names: Mapping[str, str]) -> list[LabelRow]:
    """Rename the arms in label rows, and sort them as an import under the new name would."""
    places = {item: at for at, item in enumerate(dict.fromkeys(row["item"] for row in rows))}
    for row in rows:
        if row.get("arm") in names:
            row["arm"] = names[row["arm"]]
    return sorted(rows, key=lambda row: (places[row["item"]], row.get("arm", "")))


def _readers_of_changed_files(held: Holdings, change: Change) -> Iterator[str]:
    latest = {(run.arm, run.dataset): run for run in held.roster.runs}.values()
    read = ((run.arm, run.system.files) for run in latest if run.system)
    for arm in sorted({arm for arm, files in read if any(map(change.touches, files))}):
        yield f"The code of `{arm}` reads a file that this changed, so its run is now stale."


class _Mentions:
    """Rewrites the names in goals and policies so that they mean the same arms and runs."""

    def __init__(self, held: Holdings, renaming: Renaming) -> None:
        self._held, self._renaming, names = held, renaming, renaming.names
        now = held.roster
        self._before = Roster({*now.authored, *names}, now.runs)
        runs = [run.model_copy(update={"arm": names.get(run.arm, run.arm)}) for run in now.runs]
        self._after = Roster([names.get(arm, arm) for arm in now.authored], runs)

    def rewrite_all(self, change: Change) -> Iterator[str]:
        project = change.project
        for name, goal in self._held.goals.items():
            new = {"arms": self._arms(name, goal), "baseline": self._baseline(goal.baseline)}
            yield from rewrite(change, GOALS.path(project, name), new)
        for name, baseline in self._held.policy_baselines.items():
            path = POLICIES.path(project, name)
            yield from rewrite(change, path, {"baseline": self._baseline(baseline)})

    def _baseline(self, written: str | None) -> dict[str, list[str]]:
        return {written: [self._renamed(written)]} if written else {}

    def _renamed(self, name: str) -> str:
        arm, version = self._before.split(name)
        return self._renaming.names.get(arm, arm) + version

    def _arms(self, name: str, goal: Goal) -> dict[str, list[str]]:
        entries, now, after = goal.arms or (), self._held.roster, self._after
        meant = {one: list(map(self._renamed, now.meant_by(one, goal))) for one in entries}
        respelt = {one: self._respelt(one) for one in entries}
        matched = {one: after.meant_by(respelt[one], goal) for one in entries}
        wanted, found = ({arm for own in by.values() for arm in own} for by in (meant, matched))
        replacements: dict[str, list[str]] = {}
        for one in entries:
            if joined := [arm for arm in matched[one] if arm not in wanted and self._moves(arm)]:
                error = EvhError(
                    f"the pattern `{one}` would match {listed(f'`{arm}`' for arm in joined)}, "
                    f"and so add it to the goal `{name}`",
                    "Choose another name, or first add the arm to the goal or narrow the pattern.",
                )
                raise GOALS.blame(self._held.project, name, error, "arms")
            keeps = matched[one] or not meant[one]
            new = [respelt[one]] * bool(keeps) + [arm for arm in meant[one] if arm not in found]
            taken = {arm for own in replacements.values() for arm in own} | {*entries} - {one}
            replacements[one] = [arm for arm in new if arm not in taken or _is_swap(arm, respelt)]
        return replacements

    def _respelt(self, written: str) -> str:
        """Return a name or a pattern as it is spelt after the rename.

        A pattern changes only if it starts with the name of a renamed matrix.
        """
        old, new = self._renaming.old, self._renaming.new
        if not is_glob(written) or written in self._before.known:
            return self._renamed(written)
        is_matrix = bool(self._renaming.names.keys() - {old})
        return (
            new + written.removeprefix(old)
            if is_matrix and written.startswith(f"{old}.")
            else written
        )

    def _moves(self, name: str) -> bool:
        """Whether the arm gets its name from this rename, and had no file by that name before."""
        arm = self._after.split(name)[0]
        return arm in self._renaming.names.values() and arm not in self._held.roster.authored


def _is_swap(name: str, respelt: Mapping[str, str]) -> bool:
    """Whether the entry that has this name is itself renamed, and so leaves it free."""
    return respelt.get(name, name) != name
