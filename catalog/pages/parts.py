"""The long parts of a goal's page, and how they share its budget. What is cut gets further pages.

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
"""The bytes of a page's first view."""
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
    section: Section
    title: str
    every: Sequence[T]
    """Its rows, in the order in which they are read."""
    foremost: Sequence[int] | None = None
    """Their places, those that matter most first. By default it is their own order."""
    name: str = ""
    """Which of its section's parts it is, such as a policy or a field."""
    about: Any = None
    width: int = 1
    places: Sequence[int] = ()
    """Those of the rows that this page shows."""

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
        foremost = range(len(self.every)) if self.foremost is None else self.foremost
        return replace(self, places=sorted(foremost[:n_rows]))


def places_of(names: Sequence[str], foremost: Iterable[str]) -> list[int]:
    """Where the foremost of these names are, and then the others."""
    at = {name: place for place, name in enumerate(names)}
    return [at[name] for name in dict.fromkeys([*foremost, *names]) if name in at]


def first_view_bytes(html: str, sizes: Mapping[str, int]) -> int:
    return len(html.encode()) + sum(sizes.get(path, 0) for path in set(_ASSET.findall(html)))


def fitted(page_at: Callable[[float], P], weigh: Weigh) -> P:
    """The page with about the largest share of its rows, from 1 down, that keeps to the budget."""
    share = 1.0
    while (size := weigh(page := page_at(share))) > BUDGET and share > _LEAST_SHARE:
        share *= min(BUDGET / size, 0.93) ** 1.3
    return page


def shared_out(parts: Sequence[Part[Any]], share: float) -> list[Part[Any]]:
    """Each part cut to its room. In a section, small parts are served first; some may get none."""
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
    """All of a part's rows. `page_of` takes some of them, the page's number and the last one."""
    spans: list[range] = []
    n_rows, guess = len(part.every), max(_FIRST_GUESS, _MOST[part.section]) // part.width + 1
    while (start := spans[-1].stop if spans else 0) < n_rows:
        span = range(start, min(start + guess, n_rows))
        # Numbers from the middle give the longest pager.
        size = weigh(page_of(replace(part, places=span), n_rows, 2 * n_rows + 2))
        if size <= BUDGET or len(span) == 1:
            spans.append(span)
        else:
            guess = max(int(len(span) * 0.9 * BUDGET / size), 1)
    for number, span in enumerate(spans, 1):
        yield page_of(replace(part, places=span), number, len(spans))
