"""Lays out a project as it was in a git revision, in a temporary folder, for reading."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
import weakref
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from evaluation_harness.errors import EvhError
from evaluation_harness.runs.checkout import git
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_file
from evaluation_harness.store.runs import HEADER

BRANCH_POINT = "..."
_NOT_OF_THE_PROJECT = {".git", ".evh"}
_RUNS = PurePosixPath("data/runs")


@dataclass(frozen=True)
class PastProject(Project):
    """A project as it was in a git revision.

    Files that differ from the working folder are checked out. All others, including ignored files,
    are links to the working folder.
    """

    committed: Collection[str] = field(compare=False)
    """The paths that the revision holds."""

    def is_ignored(self, path: str) -> bool:
        """Return whether this file comes from the working folder, as git has no history of it."""
        return path not in self.committed and is_file(self.root / path)

    def inside(self, path: Path) -> Path:
        return path


# A folder is deleted at exit, or once its project is gone and another is laid out. Left to the
# garbage collector, it could go in the middle of an arm's call, and count as that arm's doing.
_folders: dict[tempfile.TemporaryDirectory[str], weakref.ref[PastProject]] = {}


def find_commit(project: Project, revision: str) -> str | None:
    """Return the commit that a revision names, or None if there is none.

    A CI checkout often has no `main` of its own, so `origin/main` is tried too. As in git,
    `main...` is the commit at which this branch left `main`.
    """
    if revision.endswith(BRANCH_POINT):
        tip = find_commit(project, revision.removesuffix(BRANCH_POINT))
        found = git(project, "merge-base", tip, "HEAD") if tip else None
        return found[0].strip() if found else None
    if not revision or revision.startswith(("-", "^")) or "\0" in revision:
        return None
    for name in (revision, f"origin/{revision}"):
        if found := git(project, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"):
            return found[0].strip()
    return None


def unknown_revision(project: Project, revision: str) -> EvhError:
    """Return an error that says why `find_commit` found nothing, and what to fetch."""
    is_shallow = git(project, "rev-parse", "--is-shallow-repository")
    if is_shallow is None:
        return EvhError(
            f"`{revision}` cannot be looked up, since git reads no repository here",
            "Commit the project with its runs, or name `previous` or a run's id instead.",
        )
    if git(project, "rev-list", "--all", "--max-count=1") == []:
        return EvhError(
            f"this repository has no commit yet, and so no `{revision}`",
            "Commit the project with its runs.",
        )
    tip = revision.removesuffix(BRANCH_POINT)
    if tip != revision and find_commit(project, tip):
        return EvhError(
            f"this clone has no commit that both HEAD and `{tip}` come from",
            "If it is shallow, run `git fetch --unshallow`.",
        )
    branch = tip.removeprefix("origin/").replace("^", "~").partition("~")[0]
    refspec = shlex.quote(f"{branch}:refs/remotes/origin/{branch}")
    if is_shallow[0].strip() == "true":
        fetch = "git fetch --unshallow --tags origin '+refs/heads/*:refs/remotes/origin/*'"
        return EvhError(
            f"this shallow clone lacks the git revision `{revision}`",
            f"Fetch a branch with `git fetch --depth 1 origin {refspec}`, or everything with "
            f"`{fetch}`. In GitHub Actions, give actions/checkout `fetch-depth: 0`.",
        )
    return EvhError(
        f"this repository has no git revision `{revision}`",
        f"Check its spelling. Fetch a branch with `git fetch origin {refspec}`, "
        "or a tag or a commit with `git fetch --tags origin`.",
    )


def unmerged_runs(project: Project, commit: str) -> set[str]:
    """Return the folder names of the runs that the commit has gained since this branch left it."""
    since = ["--no-renames", "--diff-filter=A", "--relative", f"HEAD...{commit}", "--", str(_RUNS)]
    paths = map(PurePosixPath, git(project, "diff", "-z", "--name-only", *since) or ())
    return {path.parent.name for path in paths if path.name == HEADER}


def past_project(project: Project, commit: str) -> PastProject:
    """Lay out the project as it was at `commit`.

    The cost depends only on how much the revision differs from the working folder.
    """
    changed = {
        *_git(project, "diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--"),
        *_git(project, "ls-files", "-z", "--others", "--exclude-standard"),
    }
    then = set(_git(project, "ls-tree", "-r", "-z", "--name-only", commit))
    prefix = "".join(_git(project, "rev-parse", "--show-prefix")).removesuffix("\n")
    for unused in [one for one, user in list(_folders.items()) if user() is None]:
        if _folders.pop(unused, None):
            unused.cleanup()
    folder = tempfile.TemporaryDirectory(prefix="evh-")
    top = Path(folder.name).resolve() / "tree"
    (root := top / prefix).mkdir(parents=True)
    _folders[folder] = weakref.ref(past := PastProject(root, then))
    _check_out(project, commit, [prefix + path for path in sorted(changed & then)], top)
    # Git may ignore a later run's outputs, which must not stay behind without their header.
    later = (path for path in map(PurePosixPath, changed - then) if path.name == HEADER)
    skipped = {*changed, *(str(path.parent) for path in later if path.parent.parent == _RUNS)}
    skipped = {path.rstrip("/") for path in skipped}
    opened = {str(parent) for path in skipped for parent in PurePosixPath(path).parents}
    _link(project.root, root, "", skipped | _NOT_OF_THE_PROJECT, opened)
    return past


def _check_out(project: Project, commit: str, paths: list[str], top: Path) -> None:
    """Check out these paths from the commit into `top`.

    A separate index is used, so the repository is not touched. Filters such as LFS do run.
    """
    if not paths:
        return
    git_dir = _git(project, "rev-parse", "--absolute-git-dir")[0].removesuffix("\n")
    places = {"GIT_DIR": git_dir, "GIT_WORK_TREE": top, "GIT_INDEX_FILE": top.parent / "index"}
    environment = os.environ | {name: str(place) for name, place in places.items()}
    whole = ["git", "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]
    listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
    for step in (["read-tree", commit], ["checkout-index", "-z", "--stdin"]):
        done = subprocess.run(
            [*whole, *step],
            cwd=top,
            env=environment,
            input=listed,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            raise _unreadable(os.fsdecode(done.stderr))


def _link(today: Path, past: Path, within: str, skipped: set[str], opened: set[str]) -> None:
    for entry in (today / within).iterdir():
        path = within + entry.name
        place = past / path
        if path in skipped:
            continue
        if path in opened and entry.is_dir() and not entry.is_symlink():
            _link(today, past, f"{path}/", skipped, opened)
        elif not os.path.lexists(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(_target(entry, today), entry.is_dir())


def _target(entry: Path, today: Path) -> Path:
    """Return where the past project's link for `entry` should lead.

    If `entry` is itself a link to another project file, it must lead to the past version of that
    file.
    """
    is_own_link = entry.is_symlink() and Path(os.path.realpath(entry)).is_relative_to(today)
    return entry.readlink() if is_own_link else entry


def _git(project: Project, *arguments: str) -> list[str]:
    if (words := git(project, *arguments)) is None:
        raise _unreadable(shlex.join(["git", *arguments]))
    return words


def _unreadable(detail: str) -> EvhError:
    return EvhError(
        "git could not read the revision's files",
        "If this is a partial clone, run `git fetch --refetch` where the remote can be reached.",
        detail=detail,
    )
