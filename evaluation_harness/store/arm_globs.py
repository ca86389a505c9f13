"""Expands patterns such as `route.*`, in a goal's `arms` or after `--arm`, into arm names."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from evaluation_harness.errors import EvhError
from evaluation_harness.text.spelling import suggest


def is_glob(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def names_arm(written: str, arm: str) -> bool:
    """Return whether `written`, which is an arm's name or a pattern, matches this arm."""
    return written == arm or (is_glob(written) and fnmatchcase(arm, written))


def split_arm(name: str, arms: Collection[str]) -> tuple[str, str]:
    """Split `ARM@VERSION` into the arm's name and the `@…` suffix, which may be empty.

    Both an arm's name and a git revision may contain `@`, so the longest known arm is taken.
    """
    end = len(name)
    while end > 0 and name[:end] not in arms:
        end = name.rfind("@", 0, end)
    return (name[:end], name[end:]) if end > 0 else (name, "")


def matching_arms(written: str, arms: Collection[str]) -> list[str]:
    """Return the arms that a pattern matches, each with the pattern's `@…` suffix if it has one.

    A plain name is returned as it is. An imported arm's name may contain `*` or `[`, so an arm with
    exactly that name takes precedence over the pattern.
    """
    pattern, at, version = written.rpartition("@")
    if not is_glob(written) or written in arms or pattern in arms:
        return [written]
    whole = [arm for arm in arms if fnmatchcase(arm, written)]
    return whole or [f"{arm}@{version}" for arm in arms if at and fnmatchcase(arm, pattern)]


def expand_globs(
    written: Iterable[str], arms: Collection[str], others: Collection[str] = ()
) -> list[str]:
    """Replace each pattern with the `arms` that it matches. Raise if a pattern matches none.

    `others` are further arms that may be named in full, but that no pattern matches.
    """
    names = []
    for one in written:
        is_name = one in others or one.rpartition("@")[0] in others
        if not (found := [one] if is_name else matching_arms(one, arms)):
            raise EvhError(f"the pattern `{one}` matches no arm", suggest(one, arms))
        names += found
    return list(dict.fromkeys(names))
