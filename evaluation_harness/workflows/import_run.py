"""`evh import-run`: check everything, then write the dataset if it is new, and a run an arm."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import cast

from evaluation_harness.datasets.create import Draft, draft_dataset, write_dataset
from evaluation_harness.datasets.fields import same_field
from evaluation_harness.datasets.hide import hide_dataset
from evaluation_harness.datasets.items import Item, check_ids
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.with_table import write_table_labels
from evaluation_harness.phrasing import count, listed
from evaluation_harness.results.collected import Answer, ArmResults, Collected
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset, MadeFrom, dataset_exists, read_dataset
from evaluation_harness.store.goals import GOALS
from evaluation_harness.store.hashing import digest, digest_bytes, digest_file
from evaluation_harness.store.measures import Imported, declared_range
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, OutputRow
from evaluation_harness.store.runs import (
    Cell,
    ImportedFrom,
    Run,
    list_runs,
    new_run,
    numbers_of,
    write_finished_run,
)
from evaluation_harness.store.stored import rows_to_bytes

MAX_REPLICATES = 1000
_ABSENT = Answer({"status": "ABSENT"}, {}, "", None)


@dataclass(frozen=True)
class ImportedArm:
    run: Run
    is_new: bool
    means: dict[str, float | None]
    stated: dict[str, float]


@dataclass(frozen=True)
class Import:
    dataset: Dataset
    is_new_dataset: bool
    arms: list[ImportedArm]


def import_results(
    project: Project, name: str, found: Collected, items: Sequence[Item], options: DatasetOptions
) -> Import:
    """`items` are those of `--items`."""
    _check_ranges(project, name, found)
    replicates = {arm: _replicates(arm, results) for arm, results in found.arms.items()}
    is_new = not dataset_exists(project, name)
    if is_new:
        merged = _items(found, items, options)
        draft = draft_dataset(project, name, merged, options, MadeFrom(kind="import"))
        _write_dataset(project, draft, merged)
        dataset, entries = draft.dataset, draft.entries
    else:
        dataset = read_dataset(project, name)
        entries = read_entries(project, dataset)
        _check_items(dataset, entries, found)
        if options.hide_text:
            hide_dataset(project, dataset)
        if items or replace(options, hide_text=False) != DatasetOptions():
            found.warnings.append(
                f"`{name}` already exists, so its fields and tags stay as they are."
            )
    earlier, hashes = list_runs(project), {f for one in found.arms.values() for f in one.files}
    digests = {file: digest_file(Path(file)) for file in hashes}
    arms = []
    for arm, results in found.arms.items():
        files = {Path(file).name: digests[file] for file in results.files}
        source = ImportedFrom(tool=results.tool, files=files, columns=list(found.columns))
        run = new_run(arm, dataset, earlier, imported=source, replicates=len(replicates[arm]))
        slots = [(entry["item"], key) for entry in entries for key in replicates[arm]]
        arms.append(_write_run(project, run, results, slots, earlier))
    return Import(dataset, is_new, arms)


def _write_dataset(project: Project, draft: Draft, items: Sequence[Item]) -> None:
    if any(item.labels for item in items):
        write_table_labels(project, draft, items, "target")
    write_dataset(project, draft)


def _write_run(
    project: Project,
    run: Run,
    results: ArmResults,
    slots: Sequence[tuple[str, object]],
    earlier: Sequence[Run],
) -> ImportedArm:
    answers = [results.answers.get(slot, _ABSENT) for slot in slots]
    rows = [
        cast(OutputRow, {"item": slot[0], "replicate": place % run.replicates, **answer.row})
        for place, (slot, answer) in enumerate(zip(slots, answers, strict=True))
    ]
    columns = run.imported.columns if run.imported else []
    cells: dict[str, list[Cell]] = {
        column: [answer.scores.get(column, "no_output") for answer in answers] for column in columns
    }
    means = {column: _mean(own, run.replicates) for column, own in cells.items()}
    latest = next(
        (r for r in reversed(earlier) if (r.arm, r.dataset) == (run.arm, run.dataset)), None
    )
    if latest and latest.imported and latest.status == results.status:
        written = (rows_to_bytes(rows), numbers_of(rows, cells).to_bytes())
        if (latest.outputs_sha256, latest.numbers_sha256) == tuple(map(digest_bytes, written)):
            return ImportedArm(latest, False, means, results.stated)
    sealed = write_finished_run(project, run, results.status, rows, imported=cells)
    return ImportedArm(sealed, True, means, results.stated)


def _mean(cells: Sequence[Cell], replicates: int) -> float | None:
    by_item = (cells[start : start + replicates] for start in range(0, len(cells), replicates))
    scored = [own for item in by_item if (own := [c for c in item if isinstance(c, float)])]
    return fmean(sum(own) / len(own) for own in scored) if scored else None


def _replicates(arm: str, results: ArmResults) -> list[object]:
    keys = {key for _, key in results.answers}
    n_items = len({item for item, _ in results.answers})
    if len(keys) > MAX_REPLICATES or len(keys) * n_items > 10 * len(results.answers):
        raise EvhError(
            f"`{arm}` has {len(keys):,} different values of `replicate`, and few items have each",
            "Number each item's repeats 1, 2, 3 and so on.",
        )
    return sorted(keys, key=lambda key: (isinstance(key, str), key))


def _items(found: Collected, listed_items: Sequence[Item], options: DatasetOptions) -> list[Item]:
    for name in options.named_fields:
        if same_field(name, found.unsteady_fields):
            raise EvhError(f"`{name}` differs between two rows of one item, so it is no field")
    if unsteady := sorted(found.unsteady_fields):
        names = listed(f"`{name}`" for name in unsteady)
        found.warnings.append(f"Left out {names}, which two rows of one item give differently.")
    check_ids(listed_items)
    extras = {item.id: item for item in listed_items}
    merged = []
    for item in found.items.values():
        extra = extras.get(item.id, Item(item.id, None))
        own = {name: value for name, value in item.fields.items() if name not in unsteady}
        given = extra.input if item.input is None else item.input
        merged.append(replace(item, input=given, fields=own | extra.fields))
    if listed_items and (n_unlisted := len(found.items.keys() - extras.keys())):
        if n_unlisted == len(found.items):
            raise EvhError("--items lists none of these results' items", "Check its column `item`.")
        found.warnings.append(f"--items has no row for {count(n_unlisted, 'item')}.")
    if n_idle := len(extras.keys() - found.items.keys()):
        found.warnings.append(f"Left out {count(n_idle, 'item')} of --items with no result.")
    return merged


def _check_items(dataset: Dataset, entries: Sequence[Entry], found: Collected) -> None:
    hashes, n_other = {entry["item"]: entry["sha256"] for entry in entries}, 0
    remedy = "Import these results with a new --dataset-id."
    for item in found.items.values():
        if item.id not in hashes:
            raise item.error(f"the dataset `{dataset.dataset}` has no such item", remedy)
        if item.input is not None and hashes[item.id] not in (None, digest(item.input)):
            if dataset.made_from.kind == "import" and not found.inputs_may_differ:
                raise item.error(f"in `{dataset.dataset}`, this id has another input", remedy)
            n_other += 1
    if n_other:
        found.warnings.append(
            f"For {count(n_other, 'item')} the input here differs from the dataset's. "
            "Check that the ids mean the same items."
        )


def _check_ranges(project: Project, dataset: str, found: Collected) -> None:
    for goal, column, (low, high) in _declared_ranges(project, dataset, found):
        for results in found.arms.values():
            for (item, _), answer in results.answers.items():
                score = answer.scores.get(column)
                if isinstance(score, float) and not low <= score <= high:
                    raise EvhError(
                        f"`{column}` is outside the range [{low:g}, {high:g}] "
                        f"that the goal `{goal}` declares",
                        "Correct the score, or the range.",
                        file=answer.file,
                        line=answer.line,
                        detail=f"item {item}: {score:g}",
                    )


def _declared_ranges(
    project: Project, dataset: str, found: Collected
) -> Iterator[tuple[str, str, tuple[float, float]]]:
    for name in GOALS.names(project):
        with suppress(EvhError):
            goal = GOALS.read(project, name)
            for key, measure in goal.measures.items() if dataset in goal.datasets else ():
                if isinstance(measure, Imported) and (ends := declared_range(measure)):
                    yield name, same_field(measure.column or key, found.columns) or "", ends
