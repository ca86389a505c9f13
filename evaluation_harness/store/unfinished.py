"""Finishes a change to several files that was committed to `data/.unfinished-change/`.

That folder appears in one rename, with the steps and every new file in it. From then on the change
counts, and any command that finds the folder takes the steps before it reads anything else. Each
step is safe to repeat. The folder is under `data/` so that it survives the deletion of `.evh/`, and
goes along when the project is copied.
"""

from __future__ import annotations

import shutil
from pathlib import Path, PurePosixPath

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import Part, Stored, read_stored

FOLDER = "data/.unfinished-change"
STEPS = "steps.json"


class Step(Part):
    """One step of a change: write or move the file at `path`, or remove the file or folder."""

    path: str
    before: str | None = None
    """The hash of the file that was there."""
    after: str | None = None
    """The hash of the file to write, which is staged under the step's number."""
    moves_to: str | None = None


class Steps(Stored):
    """The steps of one change, and the command that planned them."""

    command: str
    steps: list[Step]


def unfinished_folder(project: Project) -> Path:
    return project.root / FOLDER


def staged_names(number: int) -> tuple[str, str]:
    """Return the names of the two staged copies of a step's new file.

    One is moved into place, which needs no room on the disk. The other is kept, in case git puts
    the old file back before the change is finished.
    """
    return f"{number}.ready", f"{number}.kept"


def unfinished_command(project: Project) -> str | None:
    """Return the command whose change is unfinished, or None if there is none."""
    steps = _read(project)
    return steps.command if steps else None


def take_steps(project: Project) -> None:
    """Finish the change, if there is one. The caller holds the write lock."""
    folder = project.inside(unfinished_folder(project))
    if steps := _read(project):
        due = [(n, step) for n, step in enumerate(steps.steps) if _is_due(project, steps, step)]
        for number, step in due:
            _take(project, number, step)
        (folder / STEPS).unlink()
    if folder.exists():
        shutil.rmtree(folder)


def hash_at(path: Path) -> str | None:
    return digest_file(path) if path.is_file() else None


def place_of(project: Project, name: str) -> Path:
    """Return a step's full path, or raise if it leads outside the project's data.

    The last part may be a link, since a step never writes through one.
    """
    parts = PurePosixPath(name).parts
    if len(parts) < 2 or parts[0] not in ("data", ".evh") or ".." in parts:
        problem = "a step of this change leads outside the project's data"
        raise EvhError(problem, "Delete the folder, and run `evh validate`.", file=FOLDER)
    return project.inside((project.root / name).parent) / parts[-1]


def _read(project: Project) -> Steps | None:
    path = unfinished_folder(project) / STEPS
    return read_stored(project, path, Steps) if path.exists() else None


def _is_due(project: Project, steps: Steps, step: Step) -> bool:
    """Return whether the step still has to be taken. Raise if someone has edited its file since.

    A step never overwrites such an edit.
    """
    path = place_of(project, step.path)
    found = hash_at(path)
    if step.moves_to:
        target = place_of(project, step.moves_to)
        if not (found and target.exists() and not target.samefile(path)):
            return found is not None
    elif found == step.after:
        return step.after is None
    elif found == step.before:
        return True
    if path.is_relative_to(project.scratch):
        return False
    raise EvhError(
        f"`{steps.command}` was stopped before it finished, and this file has changed since",
        "Undo that change, and any evh command will finish the work. If you have restored all of "
        f"data/ from version control, delete {FOLDER} instead.",
        file=step.path,
    )


def _take(project: Project, number: int, step: Step) -> None:
    path = place_of(project, step.path)
    if step.moves_to:
        path.rename(place_of(project, step.moves_to))
    elif step.after:
        ready, kept = (unfinished_folder(project) / name for name in staged_names(number))
        if hash_at(ready) != step.after:
            shutil.copy(project.inside(kept), project.inside(ready))
        path.parent.mkdir(parents=True, exist_ok=True)
        ready.replace(path)
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
