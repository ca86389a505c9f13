"""Fit the long parts of a goal's page into its size budget, and put the rest on further pages.

Sizes are measured and not estimated, so long names, many measures and a theme are all allowed for.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

from evaluation_harness.export.site_files import page_name

from ..files import Page

T = TypeVar("T")
P = TypeVar("P", bound=Page)
Weigh = Callable[[Page], int]
"""A function that returns the size in bytes of a page's first view, with its assets."""
Section = Literal[
    "forest",
    "frontier",
    "weak",
    "confusions",
    "corrected",
    "matrix",
    "arms",
    "grid",
    "rivals",
    "slices",
    "unsliced",
    "policy",
    "beside",
    "contents",
]

BUDGET = 197_000
# What each section shows at most, in rows, or in cells where a part has a `width`. All shrink
# together, so the first to be cut are those with the least to spare.
_MOST: dict[Section, int] = {
    "forest": 70,
    "frontier": 100,
    "weak": 8,
    "confusions": 8,
    "corrected": 40,
    "matrix": 700,
    "arms": 150,
    "grid": 18,
    "rivals": 30,
    "slices": 900,
    "unsliced": 40,
    "policy": 40,
    "beside": 60,
    "contents": 100,
}
_FEWEST_ROWS = 3
_PARTS_A_SECTION = 6
_LEAST_SHARE = 0.01
_FIRST_GUESS = 400
_ASSET = re.compile(r'(?:src|href)="[./]*(static/[^"?]+)')


@dataclass(frozen=True)
class Part(Generic[T]):
    """A table or chart of a goal's page, whose rows can be cut to fit."""

    section: Section
    title: str
    every: Sequence[T]
    """All of its rows, in reading order."""
    foremost: Sequence[int] | None = None
    """The rows' positions, most important first. The default is reading order."""
    name: str = ""
    """The name that tells it from its section's other parts, such as a policy's or a field's."""
    about: Any = None
    width: int = 1
    places: Sequence[int] = ()
    """The positions of the rows that this page shows."""

    @property
    def rows(self) -> list[T]:
        return [self.every[at] for at in self.places]

    @property
    def is_whole(self) -> bool:
        return len(self.places) == len(self.every)

    def path(self, goal: str, number: int = 1) -> str:
        name = page_name(f"{self.section}-{self.name}" if self.name else self.section)
        return f"more/{page_name(goal)}/{name}.{number}.html"

    def cut_to(self, n_rows: int) -> Part[T]:
        """Return the part with only its `n_rows` most important rows shown."""
        foremost = range(len(self.every)) if self.foremost is None else self.foremost
        return replace(self, places=sorted(foremost[:n_rows]))


def places_of(names: Sequence[str], foremost: Iterable[str]) -> list[int]:
    """Return the positions of all the names, with those of the `foremost` names first."""
    at = {name: place for place, name in enumerate(names)}
    return [at[name] for name in dict.fromkeys([*foremost, *names]) if name in at]


def first_view_bytes(html: str, sizes: Mapping[str, int]) -> int:
    """Return the size of a page together with the static files that it links to."""
    return len(html.encode()) + sum(sizes.get(path, 0) for path in set(_ASSET.findall(html)))


def fitted(page_at: Callable[[float], P], weigh: Weigh) -> P:
    """Return the page with about the largest share of its rows, up to 1, that fits the budget."""
    share = 1.0
    while (size := weigh(page := page_at(share))) > BUDGET and share > _LEAST_SHARE:
        share *= min(BUDGET / size, 0.93) ** 1.3
    return page


def shared_out(parts: Sequence[Part[Any]], share: float) -> list[Part[Any]]:
    """Cut each part to its share of its section's room.

    Within a section, small parts are served first, and some parts may get no room.
    """
    cut = list(parts)
    for section in {part.section for part in parts}:
        own = [at for at, part in enumerate(parts) if part.section == section]
        room = whole = int(_MOST[section] * share)
        own.sort(key=lambda at: len(parts[at].every) * parts[at].width)
        for n_done, at in enumerate(own):
            part = parts[at]
            fair = max(room // (len(own) - n_done), whole // _PARTS_A_SECTION) // part.width
            cut[at] = part.cut_to(max(fair, _FEWEST_ROWS) if room > 0 or not n_done else 0)
            room -= len(cut[at].places) * part.width
    return cut


def paged(
    part: Part[Any], page_of: Callable[[Part[Any], int, int], P], weigh: Weigh
) -> Iterator[P]:
    """Yield as many pages as it takes to show all of a part's rows within the budget.

    `page_of` takes the part with some rows selected, the page's number and the last page's number.
    """
    spans: list[range] = []
    n_rows, guess = len(part.every), max(_FIRST_GUESS, _MOST[part.section]) // part.width + 1
    while (start := spans[-1].stop if spans else 0) < n_rows:
        span = range(start, min(start + guess, n_rows))
        # Measure with a page number from the middle, which gives the longest pager.
        size = weigh(page_of(replace(part, places=span), n_rows, 2 * n_rows + 2))
        if size <= BUDGET or len(span) == 1:
            spans.append(span)
        else:
            guess = max(int(len(span) * 0.9 * BUDGET / size), 1)
    for number, span in enumerate(spans, 1):
        yield page_of(replace(part, places=span), number, len(spans))
