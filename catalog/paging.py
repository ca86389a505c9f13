"""Split long lists into pages, by the size of their rendered rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from markupsafe import Markup

from .files import Page

ROOM = 100_000
"""The bytes that a page's rows may add to its first view, beside its frame, styles and scripts."""
MOST_ROWS = 150
_NEIGHBOURS = 2


class Macros(Protocol):
    """Renders a part of a page by calling a macro of some template."""

    def __call__(self, macro: str, /, *arguments: object) -> Markup: ...


class MacrosOf(Protocol):
    def __call__(self, template: str, page: str, /) -> Macros:
        """Return a template's macros, with links that work from `page` and any page as deep."""


@dataclass(frozen=True)
class Sheet:
    """The part of a list that goes on one page."""

    rows: Sequence[Markup]
    span: range
    n_rows: int
    """The number of rows in the whole list."""
    number: int
    paths: Sequence[str]
    """The paths of all of the list's pages."""

    @property
    def path(self) -> str:
        return self.paths[self.number - 1]

    @property
    def n_pages(self) -> int:
        return len(self.paths)

    @property
    def nearby(self) -> list[int]:
        """The numbers of the pages that this page's pager links to."""
        around = range(self.number - _NEIGHBOURS, self.number + _NEIGHBOURS + 1)
        return sorted(n for n in {1, *around, self.n_pages} if 1 <= n <= self.n_pages)


@dataclass(frozen=True)
class Sequel:
    """Describes a list that continues on further pages, and the page on which it begins."""

    owner: str
    owner_path: str
    section: Literal["datasets", "captures", "runs"]
    title: str
    noun: str
    """The noun for the list's rows, if they are things to count."""
    layout: Literal["list", "cards", "runs", "sections"]


@dataclass(frozen=True)
class SequelPage(Page):
    """One of the further pages of a list."""

    template = "sequel.html"
    sequel: Sequel
    sheet: Sheet


def sheets_of(
    rows: Sequence[Markup], path_of: Callable[[int], str], first_room: int = ROOM
) -> list[Sheet]:
    """Split rendered rows into sheets. `path_of` gives a page's path by its number, from 1.

    There is always at least one sheet, and each has at least one row if there are any.
    """
    starts, size = [0], 0
    for at, row in enumerate(rows):
        weight, n_held = len(row.encode()), at - starts[-1]
        room = ROOM if len(starts) > 1 else first_room
        if n_held and (n_held == MOST_ROWS or size + weight > room):
            starts.append(at)
            size = 0
        size += weight
    paths = [path_of(number) for number in range(1, len(starts) + 1)]
    spans = map(range, starts, [*starts[1:], len(rows)])
    return [
        Sheet(rows[span.start : span.stop], span, len(rows), number, paths)
        for number, span in enumerate(spans, 1)
    ]


def sequel_pages(sequel: Sequel, sheets: Sequence[Sheet]) -> Iterator[SequelPage]:
    return (SequelPage(sheet.path, sequel, sheet) for sheet in sheets)
