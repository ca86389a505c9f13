"""Show a race on stderr: which arms are still in as it runs, and what it saved at the end."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from evaluation_harness.cli.progress import BETWEEN_FRAMES_S, TerminalProgress
from evaluation_harness.cli.terminal import printable, warn
from evaluation_harness.text.figures import dollars, percent
from evaluation_harness.text.phrasing import count, evh_command, some_of
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.workflows.progress import RaceTable
from evaluation_harness.workflows.race_savings import Savings

if TYPE_CHECKING:
    import rich.console
    import rich.live

_MOST_IN_A_LINE = 5
_LINES_AROUND_THE_ROWS = 7


class RaceProgress(TerminalProgress):
    """Prints a line at each look of a race, and on a terminal a live table of the arms still in."""

    def __init__(self) -> None:
        super().__init__()
        self._table: RaceTable | None = None
        self._live: rich.live.Live | None = None

    def race(self, table: RaceTable | None) -> None:
        self.close()
        self._table = table
        if table is None:
            return
        measure, stopped = _measure_of(table), table.just_stopped
        said = f"After {table.n_seen:,} of {count(table.n_items, 'item')}: "
        said += f"stopped {some_of(stopped, _MOST_IN_A_LINE)}; " if stopped else ""
        said += f"{count(len(table.still_in), 'arm')} still in"
        if self._is_terminal:
            warn(f"{said}.")
            self._redraw(table, "")
        else:
            lanes = [f"{one.arm} ({measure.show(one.figure)})" for one in table.still_in]
            warn(f"{said}: {some_of(lanes, _MOST_IN_A_LINE)}.")

    def update(self, task: str, done: int, total: int) -> None:
        if not (self._is_terminal and self._table):
            super().update(task, done, total)
        elif time.monotonic() - self._shown_at >= BETWEEN_FRAMES_S:
            self._shown_at = time.monotonic()
            self._redraw(self._table, f"{task}: {done:,} of {total:,}")

    def close(self) -> None:
        super().close()
        if self._live:
            self._live.stop()
            self._live = None

    def _redraw(self, table: RaceTable, doing: str) -> None:
        from rich import console, live

        if self._live is None:
            self._live = live.Live(
                console=console.Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            self._live.start()
        room = max(self._live.console.height - _LINES_AROUND_THE_ROWS, 1)
        self._live.update(_drawn(table, doing, room), refresh=True)


def report_savings(savings: Savings, goal: str) -> None:
    if not savings.n_stopped:
        warn("The race stopped no arm, so it saved nothing: none was shown far enough behind.")
        return
    share = percent(round(savings.n_calls / savings.n_in_all, 2))
    arms = f"{savings.n_stopped:,} of {count(savings.n_arms, 'arm')}"
    calls = f"{savings.n_calls:,} of {count(savings.n_in_all, 'call')} ({share})"
    said = (
        f"The race stopped {arms}, and saved {calls}"
        if savings.is_new
        else f"No further arm was stopped. In all, racing has stopped {arms}, and saved {calls}"
    )
    if savings.n_questions:
        said += f", and up to {count(savings.n_questions, 'call')} to a judge"
    if savings.cost_usd is None:
        warn(f"{said}. What they would have cost is unknown.")
    elif savings.n_questions:
        warn(f"{said}. That is up to {dollars(savings.cost_usd)}: equal outputs share a verdict.")
    else:
        warn(f"{said}. That is an estimated {dollars(savings.cost_usd)}.")
    warn(f"{evh_command('run', '--goal', goal)} finishes the stopped arms, reusing their calls.")
    if near := savings.nearly_whole:
        finish = evh_command("run", "--goal", goal, *(w for arm in near for w in ("--arm", arm)))
        warn(
            f"Earlier runs hold most of the other outputs of {some_of(list(near))}, so {finish} "
            f"needs only {count(sum(near.values()), 'call')}."
        )


def savings_json(savings: Savings) -> dict[str, Any]:
    return {
        "n_stopped": savings.n_stopped,
        "n_arms": savings.n_arms,
        "calls_saved": savings.n_calls,
        "calls_without_race": savings.n_in_all,
        "most_judge_calls_saved": savings.n_questions,
        "estimated_saving_usd": savings.cost_usd,
        "is_new": savings.is_new,
    }


def _measure_of(table: RaceTable) -> MeasureView:
    """Build enough of the primary measure's view to format figures as the goal's report will."""
    scale = table.scale
    return MeasureView(
        measure=table.measure,
        type="",
        better=scale.better,
        range=scale.ends,
        unit=scale.unit,
        pass_fail=scale.pass_fail,
        retired=False,
        description="",
        config=Shown({}),
        validation=None,
        label=table.label,
        unit_label=table.unit,
    )


def _drawn(table: RaceTable, doing: str, room: int) -> rich.console.Group:
    from rich import box, console
    from rich.table import Table
    from rich.text import Text

    def line(text: str) -> Text:
        return Text(printable(text), no_wrap=True, overflow="ellipsis")

    measure, grid = _measure_of(table), Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    grid.add_column("Still in", no_wrap=False)
    grid.add_column(line(f"{measure.heading} on {table.n_seen:,}"), justify="right", no_wrap=True)
    grid.add_column("Notes", no_wrap=True)
    for lane in table.still_in[:room]:
        grid.add_row(
            line(lane.arm), line(measure.show(lane.figure)), "already whole" * lane.is_whole
        )
    n_more = len(table.still_in) - room
    below = f"{n_more:,} more still in; " * (n_more > 0) + f"{table.n_stopped:,} stopped"
    if spent := table.budget.spent_usd:
        below += f"; {dollars(spent)} spent so far"
    return console.Group(grid, line(below), line(doing))
