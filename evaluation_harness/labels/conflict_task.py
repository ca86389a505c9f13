"""Plans the task of settling conflicts, each shown with every label set's answer and note."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.agreement import Overlap, Subject, Vote
from evaluation_harness.labels.choices import WIN_TIE_LOSS
from evaluation_harness.labels.conflict_choices import (
    grade_spelling,
    item_choices,
    output_choices,
    recorded_choices,
)
from evaluation_harness.labels.draws import DEFAULT_SEED
from evaluation_harness.labels.outputs import outputs_of
from evaluation_harness.labels.questions import Questions
from evaluation_harness.labels.sheet_keys import KEY_COLUMN, sheet_key
from evaluation_harness.labels.sheet_plan import Plan, expected_column, gold_labels
from evaluation_harness.labels.sheet_rows import OTHER_OUTPUT, Row, arms_named_in, blind_rows
from evaluation_harness.labels.task import Question, Task
from evaluation_harness.store.content import read_entries, read_inputs
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import list_runs
from evaluation_harness.store.sheets import GoalMeasure, SheetRecord, SheetRow
from evaluation_harness.text.phrasing import count

_SETTLE = "The labellers disagreed on each of these. Read what each said, and give the right label."
_AS_LIST = 'Write a list as JSON, such as `["a", "b"]`.'
_COMPARE = f"Write win where `output` is better than `{OTHER_OUTPUT}`, and else tie or loss."
_OUTCOMES = ("1", "0.5", "0")
"""Win, tie and loss, as a `Vote` holds them."""


def plan_conflicts(
    project: Project,
    dataset: Dataset,
    overlap: Overlap,
    choices: tuple[str, ...] | None,
    *,
    with_expected: bool,
) -> Plan:
    """Plan a task with one question for each open conflict.

    Outputs are shown blind, with a record that says which arms gave them. Without `choices`, the
    labellers' own are offered. A task about items gets a record only to keep choices that were
    named, here or on the labellers' sheets.
    """
    entries = read_entries(project, dataset)
    inputs = dict(zip((e["item"] for e in entries), read_inputs(project, dataset), strict=True))
    if overlap.compared == "outputs":
        gold = gold_labels(project, dataset, entries, must_exist=True) if with_expected else None
        meant = Questions(project, dataset, entries).measure_of(overlap.sets)
        return _plan_outputs(project, dataset, overlap, inputs, choices, gold, meant)
    if with_expected:
        raise EvhError("--with-expected is for conflicts over outputs", "Leave it out.")
    named = recorded_choices(project, dataset, overlap) if choices is None else choices
    if choices is None:
        choices = item_choices(project, dataset, entries, overlap, named)
    rows = [
        Row(SheetRow(item=subject.item), _opinions(overlap, votes))
        for subject, votes in overlap.open_conflicts.items()
    ]
    record = _record(dataset, rows, choices, is_blind=False) if named and choices else None
    answers = (vote.answer for own in overlap.votes.values() for vote in own.values())
    has_lists = overlap.as_calls or any(len(answer) > 1 for answer in answers)
    how = f"{_SETTLE} {_AS_LIST}" if has_lists and not choices else _SETTLE
    return Plan(Task(dataset.dataset, _questions(rows, inputs, record), choices, how), record)


def _record(
    dataset: Dataset,
    rows: list[Row],
    choices: tuple[str, ...],
    *,
    is_blind: bool,
    graded_for: GoalMeasure | None = None,
) -> SheetRecord:
    return SheetRecord(
        dataset=dataset.dataset,
        dataset_sha256=dataset.sha256,
        choices=choices,
        is_blind=is_blind,
        graded_for=graded_for,
        rows=[row.recorded for row in rows],
    )


def _questions(
    rows: list[Row], inputs: Mapping[str, JsonValue], record: SheetRecord | None
) -> list[Question]:
    """Turn rows into questions. An empty output is shown, but a missing answer or note is not."""
    return [
        Question(
            row.item,
            inputs[row.item],
            shown,
            {KEY_COLUMN: sheet_key(record.id, place)} if record else {},
            [name for name in shown if shown[name] == "" and name not in ("output", OTHER_OUTPUT)],
        )
        for place, (row, shown) in enumerate(rows)
    ]


def _opinions(
    overlap: Overlap, votes: Mapping[str, Vote], spelling: Mapping[str, str] | None = None
) -> dict[str, JsonValue]:
    """Return each label set's answer and note, by column. `spelling` rewrites grades."""
    shown: dict[str, JsonValue] = {}
    for name in overlap.sets:
        vote = votes.get(name, Vote(frozenset(), []))
        shown[f"{name} says"] = (
            overlap.text_of(vote)
            if spelling is None
            else " or ".join(spelling.get(grade, grade) for grade in sorted(vote.answer))
        )
        if name in overlap.sets_with_notes:
            notes = dict.fromkeys(row["note"] for row in vote.rows if "note" in row)
            shown[f"{name} notes"] = "\n".join(notes)
    return shown


def _plan_outputs(
    project: Project,
    dataset: Dataset,
    overlap: Overlap,
    inputs: Mapping[str, JsonValue],
    choices: tuple[str, ...] | None,
    gold: Mapping[str, list[JsonValue]] | None,
    graded_for: GoalMeasure | None,
) -> Plan:
    if len(kinds := {bool(subject.baseline_run) for subject in overlap.open_conflicts}) > 1:
        raise EvhError(
            "some of these conflicts are over one output and some over a pair, and a sheet holds "
            "one kind",
            "Import the two kinds as separate sets, and compare each kind by itself.",
        )
    are_pairs, stored = kinds.pop(), _StoredOutputs(project, dataset)
    if are_pairs:
        if choices not in (None, WIN_TIE_LOSS):
            raise EvhError("blind pairs are graded win, tie or loss", "Leave out --choices.")
        choices, spelling = WIN_TIE_LOSS, dict(zip(_OUTCOMES, WIN_TIE_LOSS, strict=True))
    else:
        named = choices or recorded_choices(project, dataset, overlap)
        spelling = grade_spelling(overlap, named)
        choices = output_choices(spelling, named) if choices is None else choices
    swapped = dict(zip(_OUTCOMES, WIN_TIE_LOSS[::-1], strict=True))
    rows = [
        Row(row.recorded, row.shown | expected | _opinions(overlap, votes, words))
        for subject, votes in overlap.open_conflicts.items()
        for expected in [{} if gold is None else expected_column(gold.get(subject.item))]
        for row in stored.blind_row(subject, votes)
        for words in [swapped if row.recorded.is_swapped else spelling]
    ]
    gone = f"in no stored run on `{dataset.dataset}`"
    if not rows:
        remedy = "Give --dataset-id the dataset that the arms were graded on, or restore the runs."
        raise EvhError(f"the outputs in conflict are {gone}", remedy)
    record = _record(dataset, rows, choices, is_blind=True, graded_for=graded_for)
    questions = _questions(rows, inputs, record)
    warnings = _giveaways(overlap, rows)
    if n_gone := len(overlap.open_conflicts) - len(rows):
        warnings.append(f"Left out {count(n_gone, 'conflict')} whose output is {gone}.")
    how = f"{_SETTLE} {_COMPARE}" if are_pairs else _SETTLE
    return Plan(Task(dataset.dataset, questions, choices, how), record, warnings=warnings)


def _giveaways(overlap: Overlap, rows: list[Row]) -> list[str]:
    votes = (vote for own in overlap.conflicts.values() for vote in own.values())
    arms = {row["arm"] for vote in votes for row in vote.rows}
    n = len(arms_named_in(rows, arms))
    said = "an output or a note holds an arm's name, which may tell whose the output is"
    return [f"In {count(n, 'row')}, {said}. The text is left as it is."] if n else []


class _StoredOutputs:
    """Finds graded outputs again in the stored runs on a dataset."""

    def __init__(self, project: Project, dataset: Dataset) -> None:
        runs = reversed(list_runs(project))
        self._runs = {run.run: run for run in runs if run.dataset == dataset.dataset}
        self._outputs = cache(lambda run: outputs_of(project, self._runs[run]).by_item)

    def blind_row(self, subject: Subject, votes: Mapping[str, Vote]) -> list[Row]:
        """Return the subject's one row, covering every arm graded, or [] if its runs are gone."""
        named = {row["arm"]: row.get("run") for vote in votes.values() for row in vote.rows}
        found = map(partial(self._run_with, subject), named, named.values())
        runs, baseline = tuple(filter(None, found)), subject.baseline_run or None
        if not runs or (baseline and not self._first(baseline, subject.item)):
            return []
        sides = [self._first(run, subject.item)[0] for run in (runs[0], baseline) if run]
        recorded = SheetRow(
            item=subject.item, output_sha256=subject.output_sha256, runs=runs, baseline_run=baseline
        )
        shown = dict(zip(("output", "baseline_output"), sides, strict=False))
        return blind_rows([Row(recorded, shown)], DEFAULT_SEED)

    def _run_with(self, subject: Subject, arm: str, named: str | None) -> str | None:
        """Return the run that the grade names, or else the arm's latest with that output."""
        own = (name for name, run in self._runs.items() if run.arm == arm)
        for run in filter(None, [named, *own]):
            if subject.output_sha256 in map(digest, self._first(run, subject.item)):
                return run
        return None

    def _first(self, run: str, item: str) -> list[JsonValue]:
        """Return the item's first output in the run as a list of one, or [] if there is none."""
        return self._outputs(run).get(item, [])[:1] if run in self._runs else []
