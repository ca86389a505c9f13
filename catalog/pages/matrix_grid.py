"""The grid of each matrix in a goal: one axis across, one down, and the rest as further tables."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from evaluation_harness.decisions.standings import Cause
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.views.shapes import ArmView, MatrixCell

from .. import paths

# All of a page's grids share this, and its table of arms gives way to them.
_GRID_BYTES = 72_000
_FRAME_BYTES = 900
_OPEN_PANELS = 4
_MOST_COLUMNS = 6
_MOST_ROWS_WITH_IDLE_ONES = 16
_USUAL_START = re.compile(r"\A(system\.(chat\.|http\.)?)?(params\.(?!…))?")
_WHY_OUT: dict[Cause | None, str] = {
    "not_run": "not run",
    "stale": "stale",
    "partial": "partly run",
    "stopped_early": "stopped early",
    "beaten": "beaten",
    "stop_lapsed": "to be resumed",
    "stale_scores": "stale scores",
    "no_scores": "no scores",
}


@dataclass(frozen=True)
class Cell:
    arm: str
    standing: ArmStanding | None
    """None for an arm that is not in the goal."""
    has_figure: bool
    is_chosen: bool
    is_contender: bool
    badges: list[tuple[str, str]]
    """Each one's text and class."""
    notes: list[str]


@dataclass(frozen=True)
class Row:
    panel: str
    """Its values on the axes that are neither across nor down."""
    value: str
    cells: list[Cell]

    @property
    def n_bytes(self) -> int:
        """About what it adds to the page."""
        size = 40 + len(self.value.encode())
        for cell in self.cells:
            size += 32 + len(paths.arm(cell.arm)) + 75 * cell.has_figure + 22 * cell.is_contender
            size += 50 * len(cell.badges) + sum(27 + len(note) for note in cell.notes)
        return size

    @property
    def rank(self) -> float:
        """What decides which rows stay when not all fit. The recommended arm's comes first."""
        arms = [(cell.is_chosen, cell.standing) for cell in self.cells if cell.standing]
        return min((0 if first else arm.rank or 1e9 for first, arm in arms), default=math.inf)


@dataclass(frozen=True)
class Panel:
    """One table of a grid."""

    title: str
    rows: list[Row]


@dataclass(frozen=True)
class Grid:
    matrix: str
    down: str
    across: str | None
    """None for a matrix of one axis."""
    columns: list[str]
    rows: list[Row]
    n_arms: int
    has_withheld_keys: bool

    @property
    def panels(self) -> tuple[list[Panel], list[Panel]]:
        """Those with the best arms, which are shown at once, and the others."""
        every = [Panel(title, list(rows)) for title, rows in groupby(self.rows, lambda r: r.panel)]
        best = sorted(every, key=lambda panel: min(row.rank for row in panel.rows))[:_OPEN_PANELS]
        titles = {panel.title for panel in best}
        return [p for p in every if p.title in titles], [p for p in every if p.title not in titles]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]

    @property
    def n_bytes(self) -> int:
        headings = sum(map(self.heading_bytes, {row.panel for row in self.rows}))
        return _FRAME_BYTES + headings + sum(row.n_bytes for row in self.rows)

    def heading_bytes(self, panel: str) -> int:
        texts = [panel, self.down, self.across or "", *self.columns]
        return 60 + sum(25 + len(text.encode()) for text in texts)


def grids_of(view: GoalView, arms: Iterable[ArmView]) -> tuple[list[Grid], list[str]]:
    """A grid for each matrix with two arms or more in the goal, and those that find no room."""
    made: dict[str, dict[str, MatrixCell]] = {}
    for arm in arms:
        if arm.matrix:
            made.setdefault(arm.matrix.matrix, {})[arm.arm] = arm.matrix
    in_goal = {arm.arm for arm in view.arms}
    whole = [_grid(view, cells) for cells in made.values() if len(cells.keys() & in_goal) > 1]
    grids, left_out, room = [], [], _GRID_BYTES
    # Small grids take what they need, and the large ones share what is left.
    for n_done, grid in enumerate(sorted(whole, key=lambda grid: grid.n_bytes)):
        share = max(room // (len(whole) - n_done), min(room, _GRID_BYTES // 10))
        if (fitted := _within(grid, share)).rows:
            grids.append(fitted)
            room -= fitted.n_bytes
        else:
            left_out.append(grid.matrix)
    return sorted(grids, key=lambda grid: grid.matrix), sorted(left_out)


def _grid(view: GoalView, made: dict[str, MatrixCell]) -> Grid:
    places = sorted(made.values(), key=lambda place: place.number)
    values = [list(dict.fromkeys(own)) for own in zip(*(p.values for p in places), strict=True)]
    keys = [place.keys for place in places]
    # The whole path is a heading only if it may be shown of every arm.
    shown = [one.value for one in keys if isinstance(one, Shown)]
    labels = _headings(shown[0] if len(shown) == len(keys) else places[0].axes)
    across = _axis_across(values)
    others = [axis for axis in range(len(values)) if axis != across]
    down = max(others, key=lambda axis: (len(values[axis]) > 1, axis))
    outer = [axis for axis in others if axis != down]
    standings = {arm.arm: arm for arm in view.arms if arm.arm in made}
    best = min((arm.rank for arm in standings.values() if arm.rank), default=None)
    rows: dict[tuple[str, str], list[Cell]] = {}
    order = [*outer, down, *([] if across is None else [across])]
    for arm in sorted(made, key=lambda a: [values[n].index(made[a].values[n]) for n in order]):
        own = made[arm].values
        panel = " · ".join(f"{labels[axis]}: {own[axis]}" for axis in outer)
        rows.setdefault((panel, own[down]), []).append(_cell(view, arm, standings.get(arm), best))
    listed = [Row(*key, cells) for key, cells in rows.items()]
    if len(listed) > _MOST_ROWS_WITH_IDLE_ONES:
        listed = [row for row in listed if any(cell.standing for cell in row.cells)]
    return Grid(
        matrix=places[0].matrix,
        down=labels[down],
        across=None if across is None else labels[across],
        columns=[view.primary] if across is None else values[across],
        rows=listed,
        n_arms=len(made),
        has_withheld_keys=any(label.endswith("…") for label in labels),
    )


def _headings(axes: Sequence[str]) -> list[str]:
    """`temperature` for `params.temperature`, unless two axes would then read alike."""
    brief = [_USUAL_START.sub("", axis) for axis in axes]
    return [one if brief.count(one) == 1 else axis for one, axis in zip(brief, axes, strict=True)]


def _axis_across(values: Sequence[Sequence[str]]) -> int | None:
    """The last axis that has a choice and is narrow enough, or else the shortest."""
    if len(values) == 1:
        return None
    narrow = [axis for axis, own in enumerate(values) if 1 < len(own) <= _MOST_COLUMNS]
    by_length = sorted(range(len(values)), key=lambda axis: (len(values[axis]), -axis))
    return narrow[-1] if narrow else by_length[0]


def _cell(view: GoalView, name: str, arm: ArmStanding | None, best: int | None) -> Cell:
    if arm is None:
        return Cell(name, None, False, False, False, [], ["not in this goal"])
    figure = arm.figures.get(view.primary)
    is_chosen = bool(view.recommendation and view.recommendation.arm == name)
    holds = {
        ("recommended", "established"): is_chosen,
        ("best" if best == 1 else "best here", ""): best is not None and arm.rank == best,
        ("baseline", ""): name == view.baseline,
        ("blocked", "bad"): view.is_blocked(name),
    }
    why_out = arm.ruled_out and _WHY_OUT.get(arm.ruled_out_code, "ruled out")
    return Cell(
        arm=name,
        standing=arm,
        has_figure=bool(figure and figure.estimate is not None),
        is_chosen=is_chosen,
        is_contender=name in view.contenders,
        badges=[badge for badge in holds if holds[badge]],
        notes=list(filter(None, [why_out, view.unanswered_by(arm)])),
    )


def _within(grid: Grid, n_bytes: int) -> Grid:
    """The grid with as many of its best rows as fit, in their own order."""
    if grid.n_bytes <= n_bytes:
        return grid
    room, kept, panels = n_bytes - _FRAME_BYTES, set(), set()
    for number, row in sorted(enumerate(grid.rows), key=lambda pair: pair[1].rank):
        room -= row.n_bytes + (0 if row.panel in panels else grid.heading_bytes(row.panel))
        if room < 0:
            break
        kept.add(number)
        panels.add(row.panel)
    return replace(grid, rows=[row for number, row in enumerate(grid.rows) if number in kept])
