"""Plans what a labeller is asked: which items or outputs, and in what order."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.choices import known_labels
from evaluation_harness.labels.draws import DEFAULT_SEED, draw_items
from evaluation_harness.labels.graded import Graded, read_graded
from evaluation_harness.labels.outputs import ArmOutputs
from evaluation_harness.labels.sheet_keys import KEY_COLUMN, sheet_key
from evaluation_harness.labels.sheet_rows import Row, arms_named_in, blind_rows, named_rows
from evaluation_harness.labels.task import Question, Task
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.content import read_entries, read_inputs, read_label_rows
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.sheets import GoalMeasure, RandomDraw, SheetRecord, SheetRow
from evaluation_harness.text.phrasing import count, listed


@dataclass(frozen=True)
class Request:
    """The options for a labelling sheet or page."""

    dataset: Dataset
    arms: Sequence[ArmOutputs] = ()
    """The arms whose outputs are to be graded. Without any, the items themselves are labelled."""
    baseline: ArmOutputs | None = None
    """The arm whose output is shown beside each other arm's, for the labeller to compare."""
    is_blind: bool = False
    is_recorded: bool = False
    sample: int | None = None
    seed: int = DEFAULT_SEED
    unlabelled: bool = False
    with_expected: bool = False
    choices: Sequence[str] | None = None
    """The labels to choose from. None means gold's labels, if those are classes."""
    instructions: str = ""
    graded_for: GoalMeasure | None = None
    labels: Collection[str] = ()
    """The label sets of the measure being graded. Grades for another question do not count."""


@dataclass(frozen=True)
class Plan:
    """A task that is ready to write, its record if it needs one, and what to tell the user."""

    task: Task
    record: SheetRecord | None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan_task(project: Project, request: Request) -> Plan:
    """Plan the task that a request describes, without writing anything.

    A labeller sees what an arm sees: no field, and no label unless that is asked for.
    """
    dataset = request.dataset
    entries = read_entries(project, dataset)
    ids = [entry["item"] for entry in entries]
    inputs = dict(zip(ids, read_inputs(project, dataset), strict=True))
    skips_gold = request.unlabelled and not request.is_blind
    gold = {}
    if skips_gold or request.with_expected:
        gold = gold_labels(project, dataset, entries, must_exist=request.with_expected)
    labelled = gold if skips_gold else {}
    draw, notes = None, []
    if request.sample:
        draw = draw_items(dataset, entries, request.sample, request.seed, labelled)
        ids = draw.items
    if not (ids := [item for item in ids if item not in labelled]):
        raise EvhError("gold already labels every item", "Leave out --unlabelled.")
    if draw:
        notes.append(_how_drawn(dataset, draw, len(ids), skips_gold))
    rows = _rows(request, ids, notes)
    if request.arms and (draw or request.is_blind):
        graded = read_graded(project, dataset, entries, request.labels)
        rows = _after_earlier_grades(request, graded, rows, notes)
    choices = request.choices
    choices = known_labels(project, dataset, entries) if choices is None else tuple(choices)
    record = None
    if request.is_recorded:
        record = SheetRecord(
            dataset=dataset.dataset,
            dataset_sha256=dataset.sha256,
            draw=draw,
            choices=choices,
            is_blind=request.is_blind,
            graded_for=request.graded_for,
            rows=[row.recorded for row in rows],
        )
    questions = [
        Question(
            row.item,
            inputs[row.item],
            shown | (expected_column(gold.get(row.item)) if request.with_expected else {}),
            {KEY_COLUMN: sheet_key(record.id, place)} if record else {},
        )
        for place, (row, shown) in enumerate(rows)
    ]
    task = Task(dataset.dataset, questions, choices, request.instructions, draw is not None)
    return Plan(task, record, notes, _giveaways(request, rows) if request.is_blind else [])


def gold_labels(
    project: Project, dataset: Dataset, entries: Sequence[Entry], *, must_exist: bool
) -> dict[str, list[JsonValue]]:
    gold = find_gold(project, dataset)
    if must_exist and not gold:
        problem = f"the dataset `{dataset.dataset}` has no gold labels to show"
        raise EvhError(problem, "Leave out --with-expected.")
    rows = read_label_rows(project, gold, entries) if gold else []
    return {row["item"]: row["labels"] for row in rows}


def expected_column(labels: list[JsonValue] | None) -> dict[str, JsonValue]:
    """Return the column in which `--with-expected` shows an item's gold labels."""
    if labels and len(labels) == 1:
        return {"expected": labels[0]}
    return {"expected": " | ".join(map(value_text, labels or []))}


def _how_drawn(dataset: Dataset, draw: RandomDraw, n_items: int, skips_gold: bool) -> str:
    items = count(n_items, "item") + (" that gold lacks" if skips_gold else "")
    if len(draw.items) == dataset.n_items:
        return f"Took all {items}, in the random order of --seed {draw.seed}."
    groups = f", in {count(len(draw.units), 'whole group')}" if draw.group_by else ""
    return f"Drew {items} at random from {dataset.n_items:,}{groups}, with --seed {draw.seed}."


def _rows(request: Request, ids: Sequence[str], notes: list[str]) -> list[Row]:
    if not request.arms:
        return [Row(SheetRow(item=item), {}) for item in ids]
    n_outputs = sum(item in arm.by_item for item in ids for arm in request.arms)
    if not n_outputs:
        raise EvhError("no arm has an output for these items", "Run the arms with `evh run`.")
    if n_failed := len(ids) * len(request.arms) - n_outputs:
        calls = count(n_failed, "call")
        notes.append(f"There is no output to grade from {calls} that failed or never ran.")
    by_item = [named_rows(item, request.arms, request.baseline) for item in ids]
    if not (n_named := sum(map(len, by_item))):
        raise EvhError("no output differs from the baseline's", "Name another arm with --arm.")
    if n_unpaired := n_outputs - n_named:
        notes.append(f"Left out {count(n_unpaired, 'output')}: the baseline has the same, or none.")
    if not request.is_blind:
        return [row for own in by_item for row in own]
    rows = [row for own in by_item for row in blind_rows(own, request.seed)]
    once = f" Equal outputs are listed once, which saves {count(n_named - len(rows), 'row')}."
    notes.append(
        f"It is blind: it holds the outputs of {count(len(request.arms), 'arm')}"
        f"{' beside those of the baseline' if request.baseline else ''}, shuffled and unnamed."
        + (once if n_named > len(rows) else "")
    )
    return rows


def _after_earlier_grades(
    request: Request, graded: Graded, rows: list[Row], notes: list[str]
) -> list[Row]:
    """Return the rows to hand out, given what people have already graded."""
    if request.sample and graded.seeds and request.seed not in graded.seeds:
        seeds = listed(f"--seed {seed}" for seed in sorted(graded.seeds))
        notes.append(
            f"People have graded a draw with {seeds}. "
            "The same seed with a larger --sample continues it, and this is a new one."
        )
    new = [row for row in rows if not graded.holds(row.recorded)]
    if not request.is_blind or len(new) == len(rows):
        return rows
    outputs = count(len(rows) - len(new), "output")
    if not request.unlabelled:
        notes.append(f"People have already graded {outputs} in it. --unlabelled leaves those out.")
        return rows
    if not new:
        remedy = "Raise --sample, or leave" if request.sample else "Leave"
        raise EvhError("people have already graded every output", f"{remedy} out --unlabelled.")
    notes.append(f"Left out {outputs} that people have already graded.")
    return new


def _giveaways(request: Request, rows: Sequence[Row]) -> list[str]:
    """Return a warning if any output contains an arm's name. Such outputs are shown unchanged."""
    arms = {one.run.arm for one in [*request.arms, request.baseline] if one}
    if not (found := arms_named_in(rows, arms)):
        return []
    return [
        f"In {count(len(found), 'row')}, the output itself holds an arm's name, such as "
        f"`{found[0]}`, which may tell the labeller whose it is. The text is left as it is."
    ]
