"""Tell promptfoo's repeats of one test from separate tests that only look alike.

Each repeat has its own `testIdx`. Only recent versions of promptfoo mark which ones belong
together.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

# promptfoo itself puts these among a test's variables, with a new value in each repeat.
_RUNTIME_VARS = ("_conversation", "__evalId", "__evalStepId", "__repeatIndex")


@dataclass
class Repeats:
    """The repeats of one test, which become the replicates of one item."""

    item: str
    """The `testIdx` that the test would have had without repeats."""
    indexes: list[int]
    n_planned: int


def group_repeats(rows: Mapping[int, Any], stated: int | None) -> list[Repeats]:
    """Group the test runs that are repeats of the same test.

    `rows` has one result for each `testIdx`, in order. `stated` is the value of `--repeat`, if the
    log gives it.
    """
    keys: dict[int, Hashable] = {index: _identity(row) for index, row in rows.items()}
    copies = Counter(keys.values())
    unmarked = {keys[index] for index, row in rows.items() if not _own_count(row)}
    usual = stated or _commonest([copies[key] for key in unmarked])
    groups: list[Repeats] = []
    latest: dict[Hashable, Repeats] = {}
    for n_before, (index, row) in enumerate(rows.items()):
        key, n_planned = keys[index], _own_count(row) or usual
        if row.get("repeatGroupId"):
            n_planned = max(n_planned, copies[key])
        elif copies[key] == 1 and (stated or _own_count(row)):
            # A hook or a script may give each repeat new variables. Repeats are still adjacent.
            key = _identity(row, with_vars=False)
        group = latest.get(key)
        if group is None or len(group.indexes) >= group.n_planned:
            group = latest[key] = Repeats(str(index - n_before + len(groups)), [], n_planned)
            groups.append(group)
        group.indexes.append(index)
    return groups


def variables_of(row: Any) -> dict[str, Any]:
    given = (row.get("testCase") or {}).get("vars") or row.get("vars") or {}
    return {name: value for name, value in given.items() if name not in _RUNTIME_VARS}


def _identity(row: Any, *, with_vars: bool = True) -> str:
    """Return a key that two tests share only if their assertions and all else are the same."""
    if with_vars and not row.get("testCase") and not row.get("vars"):
        return f"unknown test {row['testIdx']}"
    test = {**(row.get("testCase") or {}), "vars": variables_of(row) if with_vars else None}
    return str(row.get("repeatGroupId") or json.dumps(test, sort_keys=True))


def _own_count(row: Any) -> int:
    return max(int(((row.get("testCase") or {}).get("options") or {}).get("repeat") or 0), 0)


def _commonest(counts: list[int]) -> int:
    """Return the most common count. A tie goes to the larger, so items are never overcounted."""
    return max(Counter(counts).items(), key=lambda one: one[::-1], default=(1, 0))[0]
