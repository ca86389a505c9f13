"""The checks that `evh import-run` makes against the project before it writes anything."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator

from evaluation_harness.datasets.fields import same_field
from evaluation_harness.datasets.items import may_be_input
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.errors import EvhError
from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.inputs import Difference
from evaluation_harness.logs.lookalikes import alike_arms, alike_ids, repeated_inputs
from evaluation_harness.measures.imported import Imported
from evaluation_harness.text.phrasing import count

_NEW_DATASET = (
    "Import these results with a new --dataset-id. "
    "To have several tasks in one dataset, name all their logs in one command."
)
_CHECK_IDS = "the input here differs from the dataset's. Check that the ids mean the same items."
_DIFFERENCES: dict[Difference, str] = {
    "less_complete": "the dataset keeps the input as it was first imported, without its choices or "
    "as the tool serialized it. Import with a new --dataset-id to have it in full.",
    "reordered": "the choices come in another order than the dataset's, which its gold follows. "
    "The imported scores are right, but do not score these outputs against that gold.",
    "reworded": _CHECK_IDS,
    "unrelated": _CHECK_IDS,
}


def check_results(
    found: CollectedResults,
    existing: ExistingDataset,
    known_arms: Collection[str],
    options: DatasetOptions,
) -> None:
    """Raise if the results cannot be imported, and add warnings to `found` for doubtful ones."""
    _check_ranges(found, existing)
    if existing.dataset:
        _check_items(found, existing)
    if existing.dataset is None or existing.dataset.made_from.kind == "import":
        _check_prompts(found)
    for sentence, n_items in Counter(map(_DIFFERENCES.get, found.differences.values())).items():
        found.warnings.append(f"For {count(n_items, 'item')} {sentence}")
    found.warnings += alike_arms(found.arms, sorted(known_arms)) + alike_ids(found)
    if existing.dataset is None and options.group_by is None:
        found.warnings += repeated_inputs(found)


def _check_items(found: CollectedResults, existing: ExistingDataset) -> None:
    """Refuse results for an item that the dataset lacks, or whose input is different there.

    A different input is allowed if the dataset was not imported, since it may word its inputs in
    its own way.
    """
    is_imported = existing.dataset is not None and existing.dataset.made_from.kind == "import"
    for item in found.items.values():
        if item.id not in existing.hashes:
            raise item.error(f"the dataset `{existing.name}` has no such item", _NEW_DATASET)
        if item.input is None or may_be_input(item.input, existing.hashes[item.id]):
            continue
        if not found.may_pair(item, existing.inputs[item.id]) and is_imported:
            raise item.error(f"in `{existing.name}`, this id has another input", _NEW_DATASET)


def _check_prompts(found: CollectedResults) -> None:
    """Refuse logs in which most ids stand for a different question than they did before.

    Two models' prompts may differ in template and examples, but both contain the question.
    """
    unrelated = [item for item, kind in found.differences.items() if kind == "unrelated"]
    if 2 * len(unrelated) > len(found.quotes):
        raise found.items[unrelated[0]].error(
            f"{count(len(unrelated), 'id')} already had another input, with another question in it",
            _NEW_DATASET,
        )


def _check_ranges(found: CollectedResults, existing: ExistingDataset) -> None:
    for goal, column, measure in imported_measures(found, existing):
        low, high = measure.ends or (-math.inf, math.inf)
        n_partial = 0
        for results in found.arms.values():
            for (item, _), answer in results.answers.items():
                if not isinstance(score := answer.scores.get(column), float):
                    continue
                if not low <= score <= high:
                    raise EvhError(
                        f"`{column}` is outside the range [{low:g}, {high:g}] "
                        f"that the goal `{goal}` declares",
                        "Correct the score, or the range.",
                        file=answer.file,
                        line=answer.line,
                        detail=f"item {item}: {score:g}",
                    )
                n_partial += measure.pass_fail and low < score < high
        if n_partial:
            found.warnings.append(
                f"`{column}` has {count(n_partial, 'score')} between 0 and 1, which the goal "
                f"`{goal}` counts as missing. Write `range: [0, 1]` there in place of `pass_fail`."
            )


def imported_measures(
    found: CollectedResults, existing: ExistingDataset
) -> Iterator[tuple[str, str, Imported]]:
    """Yield each `imported` measure of the dataset's goals, as `(goal, column, measure)`."""
    for name, goal in existing.goals.items():
        for key, measure in goal.measures.items():
            if isinstance(measure, Imported):
                yield name, same_field(measure.column or key, found.columns) or "", measure
