"""Read a goal's stored numbers into a `Board`, which holds no text and no stale score."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evaluation_harness.datasets.groups import group_keys
from evaluation_harness.decisions.board import (
    CODE,
    FIRST_EXCLUDED,
    OBSERVED,
    ArmSource,
    ArmState,
    Board,
    BoardArm,
    Bools,
    Codes,
    Column,
    Scale,
)
from evaluation_harness.decisions.classes import Classes
from evaluation_harness.decisions.derived import USAGE_COLUMN
from evaluation_harness.decisions.order_effect import OrderEffect
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.graded_columns import (
    corrected_columns,
    gradings_of,
    pass_fail_gradings,
)
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.measures.imported import Imported
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import judge_fault
from evaluation_harness.store.labels import Reference, find_gold
from evaluation_harness.store.preference_measure import TIE
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import (
    Cell,
    Numbers,
    Run,
    count_cut_short,
    imported_column,
)
from evaluation_harness.store.scores import Scores
from evaluation_harness.store.transcripts import COUNTED_USAGE, count_own


def read_board(
    evidence: Evidence,
    goal: Goal,
    dataset: Dataset,
    reference: Reference | None,
    runs: Mapping[str, Run | None],
) -> Board:
    """Build the goal's board on one dataset, from the run that `runs` gives for each arm.

    A stale run gets no columns, unless it is named as `ARM@RUN`.
    """
    stale = {arm: evidence.staleness(run) for arm, run in runs.items() if run}
    pinned = {arm for arm, run in runs.items() if run and arm != run.arm}
    usable = {
        arm: run
        for arm, run in runs.items()
        if run and run.dataset_sha256 == dataset.sha256 and (not stale[arm] or arm in pinned)
    }
    scores = {
        arm: evidence.scores(goal, run, reference, is_pinned=arm in pinned)
        for arm, run in usable.items()
    }
    gradings = gradings_of(evidence, goal, dataset)
    only_bools = _only_bools(goal, list(scores.values())) | pass_fail_gradings(goal, gradings)
    scales = scales_of(goal, only_bools)
    authors = {made.arm for made in reference.sets} if reference else set()
    arms = {}
    for arm, run in runs.items():
        if run is None:
            arms[arm] = BoardArm(source=_source(evidence, arm))
            continue
        board_arm = _board_arm_of(evidence, run)
        if arm in usable:
            numbers = evidence.numbers(run)
            cells = {name: found.cells for name, found in scores[arm].items()}
            counts = counted_usage(scales, partial(evidence.outputs, run), len(numbers.status))
            columns = columns_of(goal, scales, numbers, {**cells, **counts}, run.replicates)
            for name, found in scores[arm].items():
                columns[name] = _with_details(evidence, goal, name, columns[name], found)
            if goal.preferences and run == evidence.baseline_run(goal, dataset.dataset):
                for name in scores[arm].keys() & goal.preferences:
                    columns[name] = _as_baseline(columns[name], scores[arm][name].lacking)
            columns |= with_retries(evidence, columns, scales, numbers, run.parent, run.replicates)
            columns |= corrected_columns(evidence, goal, gradings, scales, run, columns)
            if run.completeness == "PARTIAL":
                unscored = {scale.column for scale in scales.values()} - columns.keys()
                columns |= dict.fromkeys(unscored, _nothing(numbers, run))
            board_arm = replace(board_arm, columns=columns, could_stop=numbers.order is not None)
        arms[arm] = replace(board_arm, stale=stale[arm], wrote_reference=run.arm in authors)
    return Board(dataset.n_items, scales, arms, group_codes(evidence.project, dataset))


def named_runs_board(evidence: Evidence, name: str, goal: Goal, arms: Sequence[str]) -> Board:
    """Build a board of these arms' latest or pinned runs on the goal's deciding dataset.

    The runs need not be whole. `name` is the goal's name.
    """
    dataset = evidence.dataset(goal.dataset)
    runs = {arm: evidence.pick(arm, goal.dataset, name) for arm in arms}
    return read_board(evidence, goal, dataset, find_gold(evidence.project, dataset), runs)


def with_retries(
    evidence: Evidence,
    columns: Mapping[str, Column],
    scales: Mapping[str, Scale],
    numbers: Numbers,
    parent: str | None,
    replicates: int,
) -> dict[str, Column]:
    """Return the columns that pass^k or pass@k read, marking answers whose call failed earlier.

    `parent` is the run that these answers continue.
    """
    drawn = {scale.column for scale in scales.values() if scale.draw} & columns.keys()
    failed = set[int]()
    while drawn and (earlier := evidence.runs_by_id.get(parent or "")) is not None:
        for place, status in enumerate(evidence.numbers(earlier).status):
            item, replicate = divmod(place, earlier.replicates)
            if status in ("ERROR", "TIMEOUT") and replicate < replicates:
                failed.add(item * replicates + replicate)
        parent = earlier.parent
    retried = [place for place in sorted(failed) if numbers.status[place] == "OK"]
    return {key: columns[key].with_retried(retried) for key in drawn}


def _source(evidence: Evidence, arm: str) -> ArmSource:
    if arm in evidence.authored_arms:
        return "file"
    latest = next((run for run in reversed(evidence.runs) if run.arm == arm), None)
    return "earlier_run" if latest is None else "import" if latest.imported else "deleted_file"


def _board_arm_of(evidence: Evidence, run: Run) -> BoardArm:
    finished: ArmState = "stopped_early" if run.status == "DECIDED_EARLY" else "whole"
    return BoardArm(
        run.run,
        "partial" if run.completeness == "PARTIAL" else finished,
        source=_source(evidence, run.arm),
        n_cut_short=count_cut_short(evidence.project, run),
        is_from_log=run.imported is not None and run.imported.tool != "table",
        is_recorded=run.system is not None and run.system.kind == "recorded",
        raced=run.raced,
    )


def columns_of(
    goal: Goal,
    scales: Mapping[str, Scale],
    numbers: Numbers,
    scored: Mapping[str, Sequence[Cell | None]],
    replicates: int,
) -> dict[str, Column]:
    """Build one run's column for each scale that has cells.

    The cells come from `scored`, from imported scores, or from the run's own usage.
    """
    unanswered = Column.of([_STATUS_GAPS[status] for status in numbers.status], replicates)
    unreached = _unreached(numbers, unanswered.gaps == CODE["absent"])
    columns = {}
    for key in dict.fromkeys(scale.column for scale in scales.values()):
        measure = goal.measures.get(key)
        cells: Sequence[Cell | None] | None = scored.get(key)
        if measure is None and cells is None:
            cells = getattr(numbers, key.removeprefix(USAGE_COLUMN))
        elif isinstance(measure, Imported):
            cells = _imported(numbers, measure.column or key)
        if cells is None:
            continue
        if "no_output" in cells:
            cells = ["absent" if cell == "no_output" else cell for cell in cells]  # type: ignore[misc]
        column = Column.of(cells, replicates)
        if isinstance(measure, Imported):
            column = _in_range(column, scales[key])
        # An imported log may score an item that it also marks as failed; its score then stands.
        open_cells = column.gaps < FIRST_EXCLUDED
        open_cells &= (column.gaps != OBSERVED) | (measure is None)
        for gap in ("absent", "error"):
            column = column.without(open_cells & (unanswered.gaps == CODE[gap]), gap)
        if key == f"{USAGE_COLUMN}latency_ms" and "TIMEOUT" in numbers.status:
            timed_out = np.equal(numbers.status, "TIMEOUT").reshape(column.gaps.shape)
            column = column.without(timed_out, "timed_out")
        columns[key] = column.without(unreached, "not_reached")
    return columns


def counted_usage(
    scales: Mapping[str, Scale], read_rows: Callable[[], Sequence[OutputRow]], n_cells: int
) -> dict[str, Sequence[Cell | None]]:
    """Count the cells of `turns` and `tool_call_count`. Outputs are read only if needed."""
    wanted = {scale.column for scale in scales.values()}
    found: dict[str, Sequence[Cell | None]] = {}
    for name in COUNTED_USAGE:
        if (key := USAGE_COLUMN + name) in wanted:
            counts = [count_own(name, row) for row in read_rows()] or [None] * n_cells
            found[key] = [None if one is None else float(one) for one in counts]
    return found


def group_codes(project: Project, dataset: Dataset) -> Codes | None:
    """Return a number for each item's group, or None if the dataset has no `group_by`.

    An item with no value in that field is a group of its own.
    """
    if dataset.group_by is None:
        return None
    codes: dict[str, int] = {}
    keys = group_keys(dataset, read_entries(project, dataset))
    return np.array([codes.setdefault(key, len(codes)) for key in keys])


_STATUS_GAPS: dict[str, float | str] = {
    "OK": 0.0,
    "ERROR": "error",
    "TIMEOUT": "error",
    "ABSENT": "absent",
}


def _unreached(numbers: Numbers, absent: Bools) -> Bools:
    """Return a mask of the calls that a run never meant to make. They are not missing or failed."""
    unreached = np.zeros(absent.shape, dtype=bool)
    if numbers.order is not None:
        unreached[np.setdiff1d(np.arange(len(unreached)), numbers.order)] = True
    if numbers.imported and absent.any():
        # Another tool may repeat some items fewer times. Their other slots are absent and excluded.
        excluded = [[cell == "not_applicable" for cell in own] for own in numbers.imported.values()]
        unplanned = absent & np.all(excluded, axis=0).reshape(absent.shape)
        unreached |= unplanned & ~absent.all(axis=1, keepdims=True)
    return unreached


def _only_bools(goal: Goal, scores: list[dict[str, Scores]]) -> set[str]:
    """Return the measures whose every score, over all arms, was true or false."""
    found = set()
    for name in goal.measures:
        files = [own[name] for own in scores if name in own]
        seen = [one.pass_fail for one in files if any(isinstance(c, float) for c in one.cells)]
        if seen and all(seen):
            found.add(name)
    return found


def _imported(numbers: Numbers, column: str) -> Sequence[Cell]:
    absent: list[Cell] = ["no_output"]
    cells = numbers.imported.get(imported_column(column, numbers.imported))
    return cells or absent * len(numbers.status)


def _in_range(column: Column, scale: Scale) -> Column:
    low, high = scale.ends
    outside = (column.values < low) | (column.values > high)
    if scale.pass_fail:
        outside |= (column.values > low) & (column.values < high)
    return column.without(outside, "out_of_range")


def _with_details(
    evidence: Evidence, goal: Goal, name: str, column: Column, found: Scores
) -> Column:
    """Add what a judge, a ROC-AUC or a macro F1 needs in its column besides the scores."""
    measure = goal.measures[name]
    if isinstance(measure, Judge):
        validations = evidence.validations(measure)
        effect = OrderEffect.of(found.order_changed) if found.order_changed else None
        fault = judge_fault(validations, found.served_models)
        return replace(column, fault=fault, order_effect=effect)
    if measure.statistic == "auc":
        # The cells are the outputs themselves. Their ranks give the same AUC, and may be published.
        ranks = np.unique(column.values, return_inverse=True)[1].reshape(column.values.shape)
        values = np.where(column.gaps == OBSERVED, ranks, np.nan)
        positive = np.array(found.positive or [False] * len(values), dtype=bool)
        return replace(column, values=values, positive=positive)
    if found.classes:
        classes = Classes.of(*found.classes)
        # An item with no one class is excluded for every arm, the one that failed on it included.
        classless = (classes.true[:, None] < 0) & (column.gaps < FIRST_EXCLUDED)
        return replace(column.without(classless, "not_applicable"), classes=classes)
    return column


def _as_baseline(column: Column, lacking: list[int]) -> Column:
    """Adjust a preference's column for the baseline run, which every arm was compared with.

    Where the baseline has no answer, its score is missing, as every other arm's is. If those
    failures counted as worst, an arm that lost nearly every comparison could come out ahead. An
    answer that is `lacking` what the judge must see ties with itself like any other, since its loss
    is already counted as the other arms' win.
    """
    column = column.without(np.isin(column.gaps, [CODE["error"], CODE["absent"]]), "scorer_error")
    values, gaps = column.values.copy(), column.gaps.copy()
    values.flat[lacking], gaps.flat[lacking] = TIE, OBSERVED
    return replace(column, values=values, gaps=gaps, is_baseline=True, n_forfeited=len(lacking))


def _nothing(numbers: Numbers, run: Run) -> Column:
    """Return a column of missing cells, for a stopped or unfinished run that has no scores."""
    return Column.of(["absent"] * len(numbers.status), run.replicates)
