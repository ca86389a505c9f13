"""Lets a command that only reads a project read each stored header once.

A dataset inherits from all of its ancestors. Without this, listing a chain of versions would read
each ancestor's headers again for every version.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import wraps
from typing import TypeVar

from evaluation_harness.store.project import Project

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def snapshot(project: Project) -> Project:
    """Return the project as one that keeps what `kept_in_snapshot` functions read from it.

    It does not see later changes to datasets, labels or references, so never write them through it.
    """
    return project if project.kept is not None else replace(project, kept={})


def kept_in_snapshot(read: Callable[[Project, K], T]) -> Callable[[Project, K], T]:
    """Make a reader run once for each key in a `snapshot`. Callers must not change its result."""

    @wraps(read)
    def read_once(project: Project, key: K) -> T:
        if (kept := project.kept) is None:
            return read(project, key)
        if (read, key) not in kept:
            kept[read, key] = read(project, key)
        found: T = kept[read, key]
        return found

    return read_once
