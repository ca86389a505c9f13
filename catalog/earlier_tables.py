"""Build the tables of earlier runs, which the explorer loads only when a reader asks for one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isnan

from evaluation_harness.decisions.score_change import ScoreChange
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.run_changes import ArmRuns, outputs_changed

from . import answer_tables, paths
from .item_tables import padded
from .shards import Cells, Writing, table_files
from .site import Site

_SHARD_BYTES = 100_000
# With many long runs, shards grow, so that the site keeps within a host's limit on files.
_ANSWERS_A_STEP = 80_000
_MOST_STEPS = 16


def earlier_tables(
    site: Site, goal: str, board: BoardItems, measures: Sequence[str]
) -> Writing[str | None]:
    """Yield the files of a goal's earlier runs, and return the name of their index.

    The index is a table with no rows, whose `about` lists the runs and their tables. The name is
    None if there are no earlier runs.
    """
    arms, n_left_out = site.arm_runs(goal), site.earlier(goal).n_left_out
    if not arms:
        return None
    views, scored = {one.run: one for one in site.runs}, site.facts.goal(goal)
    n_answers = sum(
        views[r].n_items * views[r].replicates for a in arms.values() for r in a.earlier
    )
    shard_bytes = _SHARD_BYTES * min(1 + n_answers // _ANSWERS_A_STEP, _MOST_STEPS)

    def made(run: str) -> dict[str, object]:
        view = views[run]
        when = f"{view.started_at:%Y-%m-%d %H:%M}"
        return {
            "run": run,
            "when": when,
            "commit": view.commit,
            "dirty": view.dirty,
            "page": paths.run(run),
        }

    listed = []
    for arm, runs in arms.items():
        answers, earlier = runs.read_answers(), []
        every = answers | ({runs.current: board.arms[arm]} if runs.current else {})
        for run in answers:
            tables = yield from _run_tables(site, runs, run, every, measures, shard_bytes)
            earlier.append(made(run) | tables)
        latest = board.board.arms[arm].run or ""
        listed.append(
            {
                "arm": arm,
                "latest": made(latest),
                "whyNoCurrent": "" if runs.current else scored.why_out(arm),
                "earlier": earlier,
                "nLeftOut": n_left_out.get(arm, 0),
            }
        )
    return (yield from table_files({}, 0, shard_bytes, about=listed)).name


def _counts(change: ScoreChange) -> dict[str, int]:
    return {"broken": len(change.broken), "fixed": len(change.fixed), "unpaired": change.n_unpaired}


def _run_tables(
    site: Site,
    runs: ArmRuns,
    run: str,
    answers: Mapping[str, ArmAnswers],
    measures: Sequence[str],
    shard_bytes: int,
) -> Writing[dict[str, object]]:
    own = answers[run]
    board, longest = own.standings.board, site.longest_text
    quality = [name for name in measures if not board.scales[name].unit]
    compared = list(dict.fromkeys([*measures[:1], *quality]))
    until: dict[str, Cells] = {}
    counts = {}
    for later in runs.later_than(run):
        changes = {name: one for name in compared if (one := runs.score_change(run, later, name))}
        changed = outputs_changed(own, answers[later])
        until[later] = {
            "differences": {
                name: [None if isnan(one) else one or 0 for one in change.differences.tolist()]
                for name, change in changes.items()
            },
            "changed": [] if changed is None else padded((1 * changed).tolist(), board.n_items),
        }
        counts[later] = {
            "changed": None if changed is None else int(changed.sum()),
            "measures": [(name, _counts(one)) for name, one in changes.items()],
        }
    previews = answer_tables.previews_of(own).cells()
    figures = {**answer_tables.figure_cells(own, measures), "until": until}
    whole = {
        run: answer_tables.answer_cells(own, board.n_items, longest) if own.n_named else {},
        own.arm: answer_tables.score_cells(own, quality, longest),
    }
    about = answer_tables.withheld_of([own], board.n_items)
    return {
        "replicates": own.replicates,
        "unscored": [name for name in quality if name not in own.columns],
        "until": counts,
        "previews": (yield from table_files(previews, board.n_items, shard_bytes)).name,
        "figures": (yield from table_files(figures, board.n_items, shard_bytes)).name,
        "whole": (yield from table_files(whole, board.n_items, shard_bytes, about=about)).name,
    }
