"""Lay out a dataset's family as a graph, in columns of captures, versions, splits and goals."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.listing import origin_of
from evaluation_harness.views.shapes import CaptureView

from . import paths
from .families import Families
from .site import Site

MOST_ROWS = 24
_MOST_ROWS_OF_A_PART = 12
_GOALS_COLUMN = 99
_WIDTH, _HEIGHT, _GUTTER, _ROW, _INDENT = 212, 46, 48, 66, 36
_LANES = 3
_RIGHT, _DOWN = "m-6-4 6 4-6 4", "m-4-6 4 6 4-6"


class _Most(NamedTuple):
    """The limits on how much of a family is drawn."""

    datasets: int
    goals: int
    """The most goals to draw for each dataset."""
    captures: int
    """The most captures to draw of each chain that a dataset reads."""


_TRIES = (_Most(MOST_ROWS, MOST_ROWS, 12), _Most(12, 4, 5), _Most(6, 2, 3), _Most(3, 2, 2))


@dataclass(frozen=True)
class Node:
    kind: str
    name: str
    note: str
    link: str | None
    column: int
    row: int
    indent: int = 0
    """The indentation level. Versions that share a parent are indented, like files in a folder."""


@dataclass
class Lineage:
    """The graph of a dataset's family, with the geometry that its template draws."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[tuple[Node, Node]] = field(default_factory=list)
    left_out: str = ""
    """A phrase that counts the family's datasets and goals that are not drawn."""

    @property
    def is_cut(self) -> bool:
        return bool(self.left_out)

    @property
    def columns(self) -> list[int]:
        """The columns that hold a node. Only these are drawn, so that there is no gap."""
        return sorted({node.column for node in self.nodes})

    @property
    def n_rows(self) -> int:
        return 1 + max(node.row for node in self.nodes)

    @property
    def box(self) -> tuple[int, int]:
        return _WIDTH, _HEIGHT

    @property
    def size(self) -> tuple[int, int]:
        return self._spans[self.columns[-1]][1], _ROW * (self.n_rows - 1) + _HEIGHT

    def place(self, node: Node) -> tuple[int, int]:
        return self._spans[node.column][0] + _INDENT * node.indent, _ROW * node.row

    def sources(self, node: Node) -> list[str]:
        return [source.name for source, target in self.edges if target is node]

    def path(self, source: Node, target: Node) -> str:
        """Return the SVG path of an arrow between two nodes that passes behind no other box."""
        (ax, ay), (bx, by), middle = self.place(source), self.place(target), _HEIGHT // 2
        # The arrows of neighbouring captures keep to lanes of their own.
        lane = 8 * (source.row % _LANES) if source.column == 0 else 8
        if source.column != target.column:
            turn = self._spans[source.column][1] + 12 + lane
            return f"M{ax + _WIDTH} {ay + middle}H{turn}V{by + middle}H{bx - 1}{_RIGHT}"
        if target.indent > source.indent:
            return f"M{ax + 14} {ay + _HEIGHT}V{by + 10}H{bx - 1}{_RIGHT}"
        if self._is_blocked(source, target):
            return f"M{ax} {ay + _HEIGHT - 10}h-{12 + lane // 2}V{by + 10}H{bx - 1}{_RIGHT}"
        return f"M{ax + 24} {ay + _HEIGHT}V{by - 1}{_DOWN}"

    def _is_blocked(self, above: Node, below: Node) -> bool:
        return any(n.column == above.column and above.row < n.row < below.row for n in self.nodes)

    @cached_property
    def _spans(self) -> dict[int, tuple[int, int]]:
        """The left and right edges of each column."""
        has_branch = any(
            a.column == b.column == 0 and self._is_blocked(a, b) for a, b in self.edges
        )
        spans, left = {}, 22 * has_branch
        for column in self.columns:
            indent = max(node.indent for node in self.nodes if node.column == column)
            spans[column] = (left, left + _INDENT * indent + _WIDTH)
            left = spans[column][1] + _GUTTER
        return spans


def lineage_of(name: str, site: Site, families: Families) -> Lineage:
    """Return the graph of a dataset's family: all of it if it fits, or else the nearest part.

    A partial graph comes with a count of the rest.
    """
    family = families.members(name)
    for most in _TRIES:
        chosen = families.nearest(name, most.datasets)
        graph = _Drawing(site, families, chosen, most).graph(next(n for n in family if n in chosen))
        is_whole = most is _TRIES[0] and len(chosen) == len(family)
        if graph.n_rows <= (MOST_ROWS if is_whole else _MOST_ROWS_OF_A_PART):
            break
    drawn = [node for node in graph.nodes if node.column > 0]
    goals = {goal.goal for member in family for goal in families.goals[member]}
    own = {goal.goal for goal in families.goals[name][most.goals :]}
    rest = {
        "dataset": len(family) - sum(node.kind != "goal" for node in drawn),
        "goal": len(own | (goals - {node.name for node in drawn if node.kind == "goal"})),
    }
    graph.left_out = listed(count(n, f"more {noun}") for noun, n in rest.items() if n)
    return graph


class _Drawing:
    def __init__(
        self, site: Site, families: Families, chosen: Collection[str], most: _Most
    ) -> None:
        self._site, self._families, self._most = site, families, most
        self._undrawn = set(chosen)
        self._graph = Lineage()
        self._captures: dict[str, Node] = {}
        self._row = 0

    def graph(self, root: str) -> Lineage:
        self._dataset(root, None)
        return self._graph

    def _add(self, node: Node, *sources: Node | None) -> Node:
        self._graph.nodes.append(node)
        self._graph.edges += [(source, node) for source in sources if source]
        return node

    def _capture(self, name: str | None) -> Node | None:
        """Add and return a capture's node, below any undrawn captures that it continues."""
        chain: dict[str, CaptureView] = {}
        while name in self._site.captures and name not in self._captures and name not in chain:
            chain[name] = self._site.captures[name]
            name = chain[name].continues
        last, captures = self._captures.get(name or ""), list(chain.values())
        if len(captures) > self._most.captures:
            captures, folded = (
                captures[: self._most.captures - 1],
                captures[self._most.captures - 1 :],
            )
            title, link = (
                count(len(folded), "earlier capture"),
                self._site.capture_path(folded[0].capture),
            )
            records = count(sum(one.n_records for one in folded), "record")
            last = self._add(Node("captures", title, records, link, 0, self._row), last)
            self._captures |= {one.capture: last for one in folded}
            self._row += 1
        for one in reversed(captures):
            note, link = count(one.n_records, "record"), self._site.capture_path(one.capture)
            last = self._add(Node("capture", one.capture, note, link, 0, self._row), last)
            self._captures[one.capture] = last
            self._row += one is not captures[0]
        return last

    def _dataset(self, name: str, parent: Node | None, has_siblings: bool = False) -> None:
        self._undrawn.discard(name)
        dataset = self._site.datasets[name]
        made = dataset.made_from
        source = self._capture(made.capture)
        if source is None and not made.parent:
            source = self._add(Node("origin", origin_of(dataset), "", None, 0, self._row))
        column = parent.column + bool(made.split) if parent else 1
        indent = parent.indent + has_siblings if parent and not made.split else 0
        kind = "split" if made.split else "version" if made.parent else "dataset"
        note = count(dataset.n_items, "item") + (", hidden" if dataset.text == "hidden" else "")
        node = Node(kind, name, note, paths.dataset(name), column, self._row, indent)
        self._add(node, parent, source)
        for goal in self._families.goals[name][: self._most.goals]:
            role, link = (
                "decided here" if goal.dataset == name else "also shown",
                paths.goal(goal.goal),
            )
            self._add(Node("goal", goal.goal, role, link, _GOALS_COLUMN, self._row), node)
            self._row += 1
        children = [one for one in self._families.children[name] if one in self._undrawn]
        versions = [one for one in children if not self._site.datasets[one].made_from.split]
        for child in (one for one in children if one not in versions):
            self._dataset(child, node)
        self._row = max(self._row, node.row + 1)
        for child in versions:
            self._dataset(child, node, has_siblings=len(versions) > 1)
