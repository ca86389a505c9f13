"""Draft the goal file that `evh import-run` prints as a starting point."""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field

from evaluation_harness.evidence.current import Evidence
from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.workflows.import_checks import imported_measures

_YAML_WORDS = ("true", "false", "null", "yes", "no", "on", "off")


@dataclass
class _Seen:
    """What one score column holds, over all arms."""

    scores: set[float] = field(default_factory=set)
    items: set[int] = field(default_factory=set)
    """The positions in the dataset of the items that have a score."""
    n_arms: int = 0


def goal_with_every_score(existing: ExistingDataset, found: CollectedResults) -> str | None:
    """Return the first goal on the dataset with a measure for each imported score, if any."""
    measured = defaultdict(set)
    for goal, column, _ in imported_measures(found, existing):
        measured[goal].add(column)
    return next((goal for goal, own in measured.items() if own >= found.columns.keys()), None)


def starting_goal(evidence: Evidence, dataset: Dataset, found: CollectedResults) -> str:
    """Return a goal's YAML that fits every arm imported on the dataset, now or earlier."""
    latest = {run.arm: run for run in evidence.runs if run.dataset == dataset.dataset}
    seen = defaultdict(_Seen, {column: _Seen() for column in found.columns})
    for run in (run for run in latest.values() if run.imported):
        for column, cells in evidence.numbers(run).imported.items():
            places = [place for place, cell in enumerate(cells) if isinstance(cell, float)]
            seen[column].scores.update(cell for cell in cells if isinstance(cell, float))
            seen[column].items.update(place // run.replicates for place in places)
            seen[column].n_arms += bool(places)
    lines = ["title: Which system is best?", f"dataset: {_scalar(dataset.dataset)}"]
    if set(evidence.authored_arms) - latest.keys():
        # Without `arms`, the goal would wait for the project's other arms.
        lines.append(f"arms: [{', '.join(map(_scalar, latest))}]")
    lines += ["measures:", *(_measure(column, own, found) for column, own in seen.items())]
    primary = _primary(seen, found, dataset)
    n_scored, note = len(seen[primary].items), ""
    if n_scored < dataset.n_items:
        note = f"  # only {n_scored:,} of the {dataset.n_items:,} items have this score"
    return "\n".join([*lines, "decide:", f"  primary: {_scalar(primary)}{note}"])


def _primary(seen: dict[str, _Seen], found: CollectedResults, dataset: Dataset) -> str:
    """Choose the primary measure: the column that the most arms have.

    A tie goes to the column that applies to the most items, as when logs cover several tasks, and
    then to the first.
    """

    def reach(column: str) -> tuple[int, int]:
        n_excluded = sum(column in columns for columns in found.inapplicable.values())
        return seen[column].n_arms, dataset.n_items - n_excluded

    return max(found.columns, key=reach)


def _measure(column: str, seen: _Seen, found: CollectedResults) -> str:
    low, high = math.floor(min(seen.scores | {0})), math.ceil(max(seen.scores | {1}))
    is_pass_fail = seen.scores <= {0, 1} and column not in found.graded
    scale = "pass_fail: true" if is_pass_fail else f"range: [{low}, {high}]"
    better = ", better: lower" if column in found.lower_is_better else ""
    check = "" if (low, high) == (0, 1) else "  # the scores seen: write the scale's true ends"
    return f"  {_scalar(column)}: {{type: imported, {scale}{better}}}{check}"


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./-]*", text) and text.lower() not in _YAML_WORDS
    return text if is_plain else json.dumps(text, ensure_ascii=False)
