"""Build the grid of each matrix in a goal: one axis across, one down, the rest as more tables."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from evaluation_harness.decisions.standings import Cause
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.views.shapes import ArmView, MatrixCell

from .parts import Part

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
    """The arm's standing, or None if the arm is not in the goal."""
    has_figure: bool
    is_chosen: bool
    is_contender: bool
    badges: list[tuple[str, str]]
    """The text and CSS class of each badge."""
    notes: list[str]


@dataclass(frozen=True)
class Row:
    panel: str
    """The title of the row's table: its values on the axes that are neither across nor down."""
    value: str
    cells: list[Cell]

    @property
    def rank(self) -> float:
        """The sort key that decides which rows stay if not all fit. The recommended arm leads."""
        arms = [(cell.is_chosen, cell.standing) for cell in self.cells if cell.standing]
        return min((0 if first else arm.rank or 1e9 for first, arm in arms), default=math.inf)


@dataclass(frozen=True)
class Panel:
    """One table of a grid."""

    title: str
    rows: list[Row]


@dataclass(frozen=True)
class Grid:
    """One matrix's arms, laid out in rows and columns."""

    matrix: str
    down: str
    across: str | None
    """The heading of the axis across, or None if the matrix has only one axis."""
    columns: list[str]
    rows: list[Row]
    n_arms: int
    n_idle: int
    """The number of arms in the rows that are left out because none of their arms is in the goal.
    """
    has_withheld_keys: bool

    @property
    def panels(self) -> tuple[list[Panel], list[Panel]]:
        """The tables in two lists: those with the best arms, shown at once, and the others."""
        every = [Panel(title, list(rows)) for title, rows in groupby(self.rows, lambda r: r.panel)]
        best = sorted(every, key=lambda panel: min(row.rank for row in panel.rows))[:_OPEN_PANELS]
        titles = {panel.title for panel in best}
        return [p for p in every if p.title in titles], [p for p in every if p.title not in titles]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]

    def only(self, rows: list[Row]) -> Grid:
        return replace(self, rows=rows)


def matrix_parts(view: GoalView, arms: Iterable[ArmView]) -> Iterator[Part[Row]]:
    """Yield a part for each matrix with two or more arms in the goal, with its grid as `about`."""
    made: dict[str, dict[str, MatrixCell]] = {}
    for arm in arms:
        if arm.matrix:
            made.setdefault(arm.matrix.matrix, {})[arm.arm] = arm.matrix
    in_goal = {arm.arm for arm in view.arms}
    for name in sorted(name for name in made if len(made[name].keys() & in_goal) > 1):
        grid = _grid(view, made[name])
        places = [at for _, at in sorted((row.rank, at) for at, row in enumerate(grid.rows))]
        yield Part("matrix", f"Matrix: {name}", grid.rows, places, name, grid, len(grid.columns))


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
        columns=[view.measures[view.primary].heading] if across is None else values[across],
        rows=listed,
        n_arms=len(made),
        n_idle=len(made) - sum(len(row.cells) for row in listed),
        has_withheld_keys=any(label.endswith("…") for label in labels),
    )


def _headings(axes: Sequence[str]) -> list[str]:
    """Shorten axis names, as `params.temperature` to `temperature`, unless two would then match."""
    brief = [_USUAL_START.sub("", axis) for axis in axes]
    return [one if brief.count(one) == 1 else axis for one, axis in zip(brief, axes, strict=True)]


def _axis_across(values: Sequence[Sequence[str]]) -> int | None:
    """Choose the axis across: the last with several values that fit, or else the shortest."""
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
