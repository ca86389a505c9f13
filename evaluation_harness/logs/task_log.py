"""`TaskLog`, the common form that each tool's reader produces before logs are joined."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evaluation_harness.datasets.items import Item
from evaluation_harness.logs import logs
from evaluation_harness.logs.collected import LoggedAnswer
from evaluation_harness.store.runs import RunStatus
from evaluation_harness.text.phrasing import count, listed


@dataclass
class TaskLog:
    """One system's results on one task, as read from one log file."""

    tool: str
    file: str
    model: str
    """The model's name as the log gives it, which may include a path."""
    arm: str
    former_arm: str = ""
    """The name that the first release gave the arm, if that may differ from `arm`."""
    prompt: str | None = None
    """A hash of promptfoo's id for the prompt."""
    task: str = ""
    status: RunStatus = "DECIDED"
    items: dict[str, Item] = field(default_factory=dict)
    answers: list[tuple[str, int, LoggedAnswer]] = field(default_factory=list)
    """Each answer as `(item, replicate, answer)`."""
    planned: dict[str, range] = field(default_factory=dict)
    """The replicates that each item was meant to have."""
    measured: dict[str, Collection[str]] = field(default_factory=dict)
    """The score columns that apply to each item, whether or not it has a score in them."""
    stated: dict[str, float] = field(default_factory=dict)
    """For each score column, the mean that the log itself reports."""
    graded: set[str] = field(default_factory=set)
    lower_is_better: set[str] = field(default_factory=set)
    quotes: dict[str, str] = field(default_factory=dict)
    """As in `CollectedResults`, which also explains `graded` and `lower_is_better`."""
    repeats: dict[str, Any] = field(default_factory=dict)
    """The input of each repeat that the first release took for an item, by the id it assigned."""
    warnings: list[str] = field(default_factory=list)
    _nested_metadata: set[str] = field(default_factory=set)

    def warn(self, sentence: str) -> None:
        self.warnings.append(f"{self.file}: {sentence}")

    def state(self, column: str, figure: object) -> None:
        """Record the mean that the log reports for a column, if it is a finite number."""
        if isinstance(figure, int | float) and math.isfinite(figure):
            self.stated[column] = figure

    def fields_from(self, metadata: object) -> dict[str, Any]:
        """Return the members of an item's metadata that are plain values, and so can be fields."""
        members = logs.storable(metadata).items() if isinstance(metadata, Mapping) else ()
        self._nested_metadata.update(k for k, v in members if v and isinstance(v, dict | list))
        return {name: value for name, value in members if isinstance(value, str | int | float)}

    def all_warnings(self, columns: Collection[str]) -> list[str]:
        """Return every warning about this log, given that only `columns` are imported."""
        sentences = []
        if self._nested_metadata:
            names = quoted(sorted(self._nested_metadata))
            sentences.append(f"left out the metadata {names}, since a field is one plain value.")
        if n_unscored := self._n_unscored(columns):
            sentences.append(f"{count(n_unscored, 'score')} with no number, so missing.")
        for column, stated in self.stated.items():
            mean = self._mean(column) if column in columns else None
            if mean is not None and not math.isclose(mean, stated, abs_tol=1e-6):
                sentences.append(
                    f"the log states {stated:.4g} for `{column}`, and the samples of {self.arm} "
                    f"average {mean:.4g}. It lacks some samples, or counts them in another way."
                )
        return [*self.warnings, *(f"{self.file}: {sentence}" for sentence in sentences)]

    def _n_unscored(self, columns: Collection[str]) -> int:
        return sum(
            answer.scores.get(column) != "not_applicable"
            for item, _, answer in self.answers
            if answer.row["status"] == "OK"
            for column in self.measured[item]
            if column in columns and not isinstance(answer.scores.get(column), float)
        )

    def _mean(self, column: str) -> float | None:
        by_item = defaultdict(list)
        for item, _, answer in self.answers:
            if isinstance(score := answer.scores.get(column), float):
                by_item[item].append(score)
        return mean_of_items(by_item.values())


def mean_of_items(scores: Iterable[Collection[float]]) -> float | None:
    """Return the mean of the items' own means, or None if no item has a score.

    Each item counts once, however many replicates it has.
    """
    means = [sum(own) / len(own) for own in scores if own]
    return sum(mean / len(means) for mean in means) if means else None


def quoted(names: Sequence[str], most: int = 10) -> str:
    """List the first few names in backticks for a message, and say how many more there are."""
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    return listed([*(f"`{name}`" for name in names[:most]), *more])
