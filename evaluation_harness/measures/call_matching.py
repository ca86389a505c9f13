"""Compare the tool calls that an agent made with the expected ones, and describe each mismatch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import JsonValue

from evaluation_harness.measures.expected_calls import Call
from evaluation_harness.text.phrasing import count, some_of

Match = Literal["exact", "in_order", "any_order", "unordered"]
Arguments = Literal["exact", "partial", "ignore"]
Differences = list[list[list[str] | None]]
"""For each expected call and each call made: the arguments that differ, or None if the tools do."""

_MOST_NAMED = 5


def departures(
    expected: Sequence[Call], made: Sequence[Call], match: Match, arguments: Arguments
) -> list[str]:
    """Return a sentence for each way in which the calls made differ from those expected.

    The list is empty if the calls match. It names tools and arguments, but no argument's value.
    """
    table = [[_differences(wanted, call, arguments) for call in made] for wanted in expected]
    pairs = _pairs(table) if expected and made else {}
    said = []
    if missing := [call.name for at, call in enumerate(expected) if at not in pairs]:
        said.append(f"Missing: {tally(missing)}.")
    changed = [
        f"`{expected[at].name}` has other arguments{_named(paths)}."
        for at, own in pairs.items()
        if (paths := table[at][own])
    ]
    said += changed[:_MOST_NAMED]
    if n_more := len(changed[_MOST_NAMED:]):
        said.append(f"The same goes for {count(n_more, 'more call')}.")
    paired = set(pairs.values())
    extra = [call.name for at, call in enumerate(made) if at not in paired]
    if extra and match in ("exact", "unordered"):
        said.append(f"Extra: {tally(extra)}.")
    if not said and match in ("exact", "in_order") and (late := _first_out_of_order(table)):
        name, earlier = expected[late].name, expected[late - 1].name
        said.append(f"Out of order: `{name}` (expected call {late + 1}) should follow `{earlier}`.")
    return said


def tally(names: Iterable[str]) -> str:
    """List tools by name, with a count after each one that is repeated."""
    counted = [f"`{name}`" + f" × {n}" * (n > 1) for name, n in Counter(names).items()]
    return some_of(counted, _MOST_NAMED)


def _named(paths: Sequence[str]) -> str:
    """List the differing arguments. Arguments that are not an object have no path to list."""
    return f": {some_of([f'`{path}`' for path in paths], _MOST_NAMED)}" if any(paths) else ""


def _differences(wanted: Call, call: Call, arguments: Arguments) -> list[str] | None:
    if wanted.name != call.name:
        return None
    if arguments == "ignore" or wanted.arguments is None:
        return []
    return list(_paths(wanted.arguments, call.arguments, "", is_partial=arguments == "partial"))


def _paths(wanted: JsonValue, given: JsonValue, path: str, *, is_partial: bool) -> Iterator[str]:
    """Yield the paths at which two JSON values differ. 1 equals 1.0, but not `true` or `"1"`."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        for key in wanted if is_partial else wanted | given:
            inner = f"{path}.{key}" if path else key
            if key in wanted and key in given:
                yield from _paths(wanted[key], given[key], inner, is_partial=is_partial)
            # In Parquet, a call's arguments have every other call's keys, as null.
            elif key in given or wanted[key] is not None:
                yield inner
    elif isinstance(wanted, list) and isinstance(given, list) and len(wanted) == len(given):
        for at, pair in enumerate(zip(wanted, given, strict=True)):
            yield from _paths(*pair, f"{path}[{at}]", is_partial=is_partial)
    elif wanted != given or isinstance(wanted, bool) != isinstance(given, bool):
        yield path


def _pairs(table: Differences) -> dict[int, int]:
    """Assign calls made to expected calls: as many matches as possible, then the nearest by name.

    Taking the first call that fits would not do, since an expected call that is only a name can use
    up another's only match.
    """
    from scipy.optimize import linear_sum_assignment

    worth = [
        [0 if paths is None else 1 / len(paths) if paths else len(table) + 1 for paths in row]
        for row in table
    ]
    rows, columns = linear_sum_assignment(worth, maximize=True)
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if worth[r][c]}


def _first_out_of_order(table: Differences) -> int | None:
    """Return the first expected call that has no match after those of the calls before it."""
    start = 0
    for at, row in enumerate(table):
        if [] not in row[start:]:
            return at
        start = row.index([], start) + 1
    return None
