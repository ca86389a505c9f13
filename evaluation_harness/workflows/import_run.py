"""Store another tool's results in the project, for `evh import-run`.

Everything is checked first. Then the dataset is written if it is new, and one run for each arm.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

from evaluation_harness.datasets.create import draft_dataset, write_dataset
from evaluation_harness.datasets.fields import same_field
from evaluation_harness.datasets.hide import hide_dataset
from evaluation_harness.datasets.items import Item, check_ids
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.labels.with_table import write_table_labels
from evaluation_harness.logs.collected import ArmResults, CollectedResults, LoggedAnswer
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.first_release import misreading_note
from evaluation_harness.logs.task_log import mean_of_items
from evaluation_harness.store.datasets import Dataset, MadeFrom
from evaluation_harness.store.hashing import digest_file
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.run_writing import new_run, write_finished_run
from evaluation_harness.store.runs import Cell, ImportedFrom, Run, run_folder
from evaluation_harness.tables.parquet_files import is_parquet, parts_of
from evaluation_harness.text.phrasing import count
from evaluation_harness.workflows.import_advice import not_added, unread_columns
from evaluation_harness.workflows.import_again import RepeatedImport
from evaluation_harness.workflows.import_checks import check_results
from evaluation_harness.workflows.imported_as import version_at_import

MAX_REPLICATES = 1000
_ABSENT = LoggedAnswer({"status": "ABSENT"}, {}, "", None)

Slot = tuple[str, Hashable]
"""An item and one of its replicates."""


class Mean(NamedTuple):
    """A score column's mean over the items that have a score, as the source tool reports it."""

    value: float | None
    n_scored: int


@dataclass(frozen=True)
class ImportedArm:
    """The run that holds one arm's imported results, with figures for the report."""

    run: Run
    is_new: bool
    means: dict[str, Mean]
    n_absent: int
    """How many of the dataset's items the arm has no result for."""


@dataclass(frozen=True)
class Import:
    """The outcome of an import: its dataset and the run of each arm."""

    dataset: Dataset
    is_new_dataset: bool
    arms: list[ImportedArm]


def import_results(
    existing: ExistingDataset,
    found: CollectedResults,
    items: Sequence[Item],
    options: DatasetOptions,
) -> Import:
    """Check the collected results, then write the dataset if it is new, and each arm's run.

    `items` are the items read from `--items`.
    """
    project, evidence = existing.project, Evidence(existing.project)
    check_results(found, existing, evidence.known_arms, options)
    replicates = {arm: _replicates(arm, results) for arm, results in found.arms.items()}
    versions = {arm: version_at_import(project, arm, evidence.runs) for arm in found.arms}
    paths = {file for results in found.arms.values() for file in results.files}
    digests = {file: _digests(file) for file in paths}
    if dataset := existing.dataset:
        item_ids = list(existing.hashes)
        if options.hide_text:
            hide_dataset(project, dataset)
        if items or replace(options, hide_text=False) != DatasetOptions():
            found.warnings.append(
                f"`{existing.name}` already exists, so its fields and tags stay as they are."
            )
        found.warnings += not_added(found, existing, dataset)
    else:
        merged = _items(found, items, options)
        draft = draft_dataset(project, existing.name, merged, options, MadeFrom(kind="import"))
        found.warnings += [*unread_columns(found, merged), *draft.warnings]
        if any(item.labels for item in merged):
            write_table_labels(project, draft, merged, found.label_column)
        write_dataset(project, draft)
        dataset, item_ids = draft.dataset, [entry["item"] for entry in draft.entries]
    arms = []
    for arm, results in found.arms.items():
        files = dict(pair for file in sorted(results.files) for pair in digests[file].items())
        source = ImportedFrom(
            tool=results.tool, files=files, columns=list(found.columns), prompt=results.prompt
        )
        run = new_run(
            arm,
            dataset,
            evidence.runs,
            imported=source,
            imported_as=versions[arm],
            replicates=len(replicates[arm]),
        )
        slots = [(item, key) for item in item_ids for key in replicates[arm]]
        arms.append(_write_run(existing, evidence, run, found, slots))
    return Import(dataset, existing.dataset is None, arms)


def _digests(file: str) -> dict[str, str]:
    """Return hashes by file name: of one file, or of each shard in a folder or pattern."""
    path = Path(file)
    shards = [shard for shard, _ in parts_of(path, file)] if is_parquet(path) else [path]
    top = os.path.commonpath([shard.absolute().parent for shard in shards])
    return {shard.absolute().relative_to(top).as_posix(): digest_file(shard) for shard in shards}


def _write_run(
    existing: ExistingDataset,
    evidence: Evidence,
    run: Run,
    found: CollectedResults,
    slots: Sequence[Slot],
) -> ImportedArm:
    results = found.arms[run.arm]
    answers = [results.answers.get(slot, _ABSENT) for slot in slots]
    rows = [
        cast(OutputRow, {"item": slot[0], "replicate": place % run.replicates, **answer.row})
        for place, (slot, answer) in enumerate(zip(slots, answers, strict=True))
    ]
    cells: dict[str, list[Cell]] = {
        column: [answer.scores.get(column, "no_output") for answer in answers]
        for column in found.columns
    }
    _exclude_inapplicable(cells, slots, found, results)
    means = {column: _mean(own, run.replicates) for column, own in cells.items()}
    n_absent = run.n_items - len({item for item, _ in results.answers})
    if latest := next(reversed(evidence.runs_of(run.arm, run.dataset)), None):
        new = RepeatedImport(existing, latest, results.status, rows, cells)
        is_stale = evidence.staleness(latest) is not None
        # A run that is stale, or that the first release may have misread, needs a successor.
        if not is_stale and not misreading_note(latest):
            if new.is_same:
                return ImportedArm(latest, False, means, n_absent)
            if new.only_lacks_details:
                found.warnings.append(_kept_for_its_details(evidence, new))
                return ImportedArm(latest, False, means, n_absent)
            if new.only_adds_details:
                # Continuing the latest run leaves `ARM@previous` pointing where it did.
                run = run.model_copy(update={"parent": latest.run})
        found.warnings += _replacing(new, is_outdated=is_stale and bool(run.imported_as))
    sealed = write_finished_run(evidence.project, run, results.status, rows, imported=cells)
    return ImportedArm(sealed, True, means, n_absent)


def _kept_for_its_details(evidence: Evidence, new: RepeatedImport) -> str:
    folder = evidence.project.relative(run_folder(evidence.project, new.latest.run))
    return (
        f"`{new.latest.arm}` already has these results, with {new.lacking()} that this import "
        f"lacks, so that run stays. To be rid of them, delete {folder} and import again."
    )


def _replacing(new: RepeatedImport, *, is_outdated: bool) -> Iterator[str]:
    """Yield warnings about the effects of replacing the latest run.

    `is_outdated` says that the arm has a file in the project, and has changed since that run.
    """
    arm = new.latest.arm
    if is_outdated and (new.is_same or new.only_adds_details or new.only_lacks_details):
        yield (
            f"`{arm}` has changed since these same results were imported. They now count "
            "for the arm as it is: if they are older than the change, import newer ones."
        )
    if lacking := new.lacking():
        yield (
            f"The new run of `{arm}` lacks {lacking} that the run it replaces had. If a table "
            "holds them, import it again with `--column transcript=COLUMN` or "
            "`--column reason=COLUMN`."
        )
    yield from new.scores_left_behind()


def _exclude_inapplicable(
    cells: dict[str, list[Cell]],
    slots: Sequence[Slot],
    found: CollectedResults,
    results: ArmResults,
) -> None:
    """Mark another task's metrics, and unplanned replicates, as not applicable and not missing."""
    for place, (item, replicate) in (
        enumerate(slots) if found.inapplicable or results.planned else ()
    ):
        is_planned = item not in results.planned or replicate in results.planned[item]
        for column in cells.keys() & found.inapplicable.get(item, ()) if is_planned else cells:
            if cells[column][place] == "no_output":
                cells[column][place] = "not_applicable"


def _mean(cells: Sequence[Cell], replicates: int) -> Mean:
    by_item = (cells[start : start + replicates] for start in range(0, len(cells), replicates))
    scores = [[cell for cell in own if isinstance(cell, float)] for own in by_item]
    return Mean(mean_of_items(scores), sum(map(bool, scores)))


def _replicates(arm: str, results: ArmResults) -> list[Hashable]:
    if results.planned:
        most = max(results.planned.values(), key=lambda planned: planned.stop)
        if most.stop - most.start > MAX_REPLICATES:
            problem = f"`{arm}` repeats an item more than the limit of {MAX_REPLICATES:,} times"
            raise EvhError(problem, "Run it with fewer repeats.")
        return list(dict.fromkeys([*most, *(key for _, key in results.answers)]))
    keys = {key for _, key in results.answers}
    n_items = len({item for item, _ in results.answers})
    if len(keys) > MAX_REPLICATES or len(keys) * n_items > 10 * len(results.answers):
        raise EvhError(
            f"`{arm}` has {len(keys):,} different values of `replicate`, and few items have each",
            "Number each item's repeats 1, 2, 3 and so on.",
        )
    return sorted(keys, key=lambda key: (isinstance(key, str), key))


def _items(
    found: CollectedResults, listed_items: Sequence[Item], options: DatasetOptions
) -> list[Item]:
    for name in options.named_fields:
        if same_field(name, found.unsteady_fields):
            raise EvhError(f"`{name}` differs between two rows of one item, so it is no field")
    unsteady = found.unsteady_fields
    check_ids(listed_items)
    extras = {item.id: item for item in listed_items}
    merged = []
    for item in found.items.values():
        extra = extras.get(item.id, Item(item.id, None))
        own = {name: value for name, value in item.fields.items() if name not in unsteady}
        given = extra.input if item.input is None else item.input
        merged.append(
            replace(item, input=given, fields=own | extra.fields, marks=item.marks or extra.marks)
        )
    if listed_items and (n_unlisted := len(found.items.keys() - extras.keys())):
        if n_unlisted == len(found.items):
            raise EvhError("--items lists none of these results' items", "Check its column `item`.")
        found.warnings.append(f"--items has no row for {count(n_unlisted, 'item')}.")
    if n_idle := len(extras.keys() - found.items.keys()):
        found.warnings.append(f"Left out {count(n_idle, 'item')} of --items with no result.")
    return merged
