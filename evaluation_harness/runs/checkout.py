"""Asks git for a project's current commit and its uncommitted changes.

Outside a repository, or without git, nothing is known.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection
from dataclasses import dataclass

from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import RESULT_FOLDERS


@dataclass(frozen=True)
class Checkout:
    """The state of a project's git working tree."""

    commit: str | None
    """The commit at HEAD. None before the first commit."""
    edited: list[str]
    untracked: list[str]

    @classmethod
    def of(cls, project: Project) -> Checkout | None:
        """Return the project's git state, or None if git cannot read a repository there."""
        untracked = git(project, "ls-files", "-z", "--others", "--exclude-standard")
        if untracked is None:
            return None
        head = git(project, "rev-parse", "--verify", "--quiet", "HEAD")
        edited = git(project, "diff", "-z", "--name-only", "--relative", "HEAD") if head else []
        return cls(head[0].strip() if head else None, edited or [], untracked)

    def is_dirty(self, used: Collection[str]) -> bool:
        """Return whether any data, code or file that a system `used` is uncommitted."""
        added = (
            p for p in self.untracked if p.startswith("data/") or p.endswith(".py") or p in used
        )
        changes = (*self.edited, *added)
        return self.commit is None or any(not path.startswith(RESULT_FOLDERS) for path in changes)


def is_unreadable_checkout(project: Project) -> bool:
    """Return whether the project is in a repository that git refuses, such as another user's."""
    folders = (project.root, *project.root.parents)
    is_in_repository = any((folder / ".git").exists() for folder in folders)
    return is_in_repository and Checkout.of(project) is None


def git(project: Project, *arguments: str) -> list[str] | None:
    """Run git in the project. Return its output split at NUL bytes, or None if it fails."""
    command = ["git", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=project.root, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [os.fsdecode(word) for word in done.stdout.split(b"\0") if word]
