"""Work out which arms a rename affects and what their new names are, or refuse the rename."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.former_names import renamed_to
from evaluation_harness.store.names import check_name
from evaluation_harness.store.stored import entries_of
from evaluation_harness.text.phrasing import evh_command
from evaluation_harness.text.spelling import suggest

_LONGEST_FILE_NAME = 255


@dataclass(frozen=True)
class Renaming:
    """The mapping from old to new names that one `evh rename` stands for."""

    old: str
    new: str
    names: dict[str, str]
    """Each arm's new name, by its old one. It is empty if the rename has already been done."""
    file: tuple[Path, Path] | None = None
    """The old and the new path of the arm's file. If it is None, only results are renamed."""


def resolve_renaming(held: Holdings, old: str, new: str) -> Renaming:
    if old == new:
        raise EvhError(f"`{old}` is both the old name and the new", "Give another new name.")
    if file := held.arm_file(old):
        return _of_file(held, old, new, file)
    if matrix := ARMS.matrix_of(held.project, old):
        raise EvhError(
            f"`{old}` is one arm of the matrix `{matrix.name}`, and is named by its values there",
            f"Edit the value under `matrix`. Then {evh_command('rename', 'arm', old, new)} carries "
            "its runs to the new name; repeat that for each arm with that value.",
            file=held.project.relative(ARMS.path(held.project, old)),
        )
    return _of_results(held, old, new)


def _of_file(held: Holdings, old: str, new: str, file: Path) -> Renaming:
    _check(new)
    target = file.with_name(new + file.suffix)
    if len(target.name.encode()) > _LONGEST_FILE_NAME:
        raise EvhError("that name is too long for a file", "Choose a shorter one.")
    for other in entries_of(file.parent):
        is_arm = other.suffix.lower() in (".yaml", ".yml")
        if other != file and is_arm and other.stem.casefold() == new.casefold():
            alike = "" if other.stem == new else ", and some file systems ignore letter case"
            raise _taken(other.stem, alike)
    names = {arm: new + arm.removeprefix(old) for arm in held.arms_under(old)}
    taken = {*held.roster.authored, *(run.arm for run in held.runs)} - names.keys()
    for name in sorted(taken.intersection([new, *names.values()])):
        raise _taken(name, "" if name in held.roster.authored else ", with runs and no file")
    return Renaming(old, new, names, (file, target))


def _of_results(held: Holdings, old: str, new: str) -> Renaming:
    """Resolve a rename in which `old` has no file.

    The arm was imported, its file was moved or edited, or a merge brought its runs.
    """
    with_runs = dict.fromkeys(run.arm for run in held.runs)
    made = ARMS.made_by(held.project, new)
    is_matrix = made not in ([], [new])
    names = {old: new} if old in with_runs or _is_named(held, old) else {}
    if is_matrix:
        called = (run.arm for run in held.runs if run.system or run.imported_as)
        cells = {arm for arm in called if arm.startswith(f"{old}.")}.difference(
            held.roster.authored
        )
        if names and not cells:
            raise _taken(new, f", a matrix: name one of its arms, such as `{made[0]}`")
        names |= {arm: new + arm.removeprefix(old) for arm in sorted(cells)}
    if not names:
        was = {old + arm.removeprefix(new): arm for arm in made or [new]}
        if not any(now in renamed_to(held.runs, then) for then, now in was.items()):
            raise EvhError(f"there is no arm `{old}`", suggest(old, held.roster.known))
    elif not is_matrix and new not in held.roster.known:
        _check(new)
        _require_no_missing_cell(held, old, new)
    for source, target in names.items():
        if target in with_runs or target in held.roster.authored:
            _require_same_arm(held, source, target)
    return Renaming(old, new, names)


def _is_named(held: Holdings, arm: str) -> bool:
    """Whether a goal or a policy names the arm.

    A goal may name a matrix's arm that was never run, or come from a branch that has the old name.
    """
    goals = held.goals.values()
    written = [name for goal in goals for name in (*(goal.arms or ()), goal.baseline)]
    written += held.policy_baselines.values()
    return any(name and f"{name}@".startswith(f"{arm}@") for name in written)


def _require_no_missing_cell(held: Holdings, old: str, new: str) -> None:
    """Raise if `old` has no runs, or if `new` looks like an arm of its matrix and is not one.

    A typo in the new name would move the runs, and the goals that name them, to no arm at all.
    """
    if not any(run.arm == old for run in held.runs):
        raise EvhError(f"there is no arm `{old}`", suggest(old, held.roster.known))
    for matrix in ARMS.matrices(held.project):
        if old.startswith(f"{matrix.name}.") and new.startswith(f"{matrix.name}."):
            problem = f"the matrix `{matrix.name}` makes no arm `{new}`"
            raise EvhError(problem, suggest(new, matrix.cells))


def _require_same_arm(held: Holdings, old: str, new: str) -> None:
    """Raise unless the runs may join the existing arm: they are its own, or it has no others."""
    own = [run for run in held.runs if run.arm == old]
    if not own or new in renamed_to(held.runs, old):
        return
    versions = [version for run in own if (version := run.system or run.imported_as)]
    if versions and new in held.roster.authored:
        if not any(run.arm == new for run in held.runs):
            return
        today = Evidence(held.project).today(new).version
        if any(version.sha256 == today.sha256 for version in versions):
            return
    raise _taken(new, f", and nothing shows that the runs of `{old}` are its own")


def _check(name: str) -> None:
    check_name(name, "arm")
    if "@" in name or name.endswith("."):
        raise EvhError(
            f"`{name}` cannot name an arm", "Leave out `@`, which picks a run, and a final dot."
        )


def _taken(name: str, more: str) -> EvhError:
    return EvhError(
        f"there already is an arm `{name}`{more}",
        f"Choose another name, or first use {evh_command('remove', 'arm', name)}.",
    )
