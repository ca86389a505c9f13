"""Compare imported results with the arm's latest run, and say what replacing it would lose."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.store.content import read_outputs
from evaluation_harness.store.hashing import digest, digest_bytes
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Cell, Run, RunStatus, numbers_of
from evaluation_harness.store.scores import list_scores, score_key
from evaluation_harness.store.stored import rows_to_bytes
from evaluation_harness.store.transcripts import last_assistant_text
from evaluation_harness.text.phrasing import listed

_DETAILS = {"transcript": "transcripts", "reasons": "reasons"}


class RepeatedImport:
    """Imported results for an arm that already has a run, compared with that run (`latest`).

    "Details" here means transcripts and the reasons for scores.
    """

    def __init__(
        self,
        existing: ExistingDataset,
        latest: Run,
        status: RunStatus,
        rows: Sequence[OutputRow],
        cells: dict[str, list[Cell]],
    ) -> None:
        self.latest, self._existing, self._rows = latest, existing, rows
        self._has_same_numbers = (
            latest.imported is not None
            and latest.status == status
            and latest.numbers_sha256 == digest_bytes(numbers_of(rows, cells).to_bytes())
        )

    @cached_property
    def is_same(self) -> bool:
        stored = self.latest.outputs_sha256
        return self._has_same_numbers and stored == digest_bytes(rows_to_bytes(self._rows))

    @cached_property
    def only_adds_details(self) -> bool:
        return self._has_same_numbers and _is_within(self._stored, self._rows)

    @cached_property
    def only_lacks_details(self) -> bool:
        return self._has_same_numbers and _is_within(self._rows, self._stored)

    def lacking(self) -> str:
        """List in words the details that the latest run has and these results do not."""
        now = {(row["item"], row["replicate"]): row for row in self._rows}
        pairs = [(row, now.get((row["item"], row["replicate"]), row)) for row in self._stored]
        return listed(
            name
            for key, name in _DETAILS.items()
            # Other results may well have a detail for other answers.
            if any(key in old and key not in new for old, new in pairs)
            and (self._has_same_numbers or not any(key in row for row in self._rows))
        )

    def scores_left_behind(self) -> Iterator[str]:
        """Yield a warning for each goal that had scored the latest run, and needs rescoring."""
        project, dataset, latest = self._existing.project, self._existing.dataset, self.latest
        gold = find_gold(project, dataset) if dataset else None
        for name, goal in self._existing.goals.items():
            scored = {
                key: measure
                for key, measure in goal.measures.items()
                if isinstance(measure, Scored)
                and list_scores(project, latest, score_key(latest, measure, gold))
            }
            judges = [f"`{key}`" for key, measure in scored.items() if isinstance(measure, Judge)]
            if not judges:
                cost = "."
            elif _outputs(self._rows) <= _outputs(self._stored):
                cost = ". The outputs are the same, so judges reuse their stored replies."
            else:
                cost = f", which pays again for {listed(judges)} to judge each changed output."
            if scored:
                yield (
                    f"The goal `{name}` had scored a run that this import replaces. Its measures "
                    f"count as missing until you run `evh rescore --goal {name}`{cost}"
                )

    @cached_property
    def _stored(self) -> list[OutputRow]:
        try:
            return read_outputs(self._existing.project, self.latest)
        except EvhError:  # Importing again is one way to mend a run whose outputs are lost.
            return []


def _is_within(lesser: Sequence[OutputRow], fuller: Sequence[OutputRow]) -> bool:
    """Whether the rows are the same, apart from details that only `fuller` has."""
    return len(lesser) == len(fuller) and all(
        digest(one) == digest(_cut_down(other, one))
        for one, other in zip(lesser, fuller, strict=True)
    )


def _cut_down(row: Mapping[str, Any], like: OutputRow) -> dict[str, Any]:
    """Return the row without the details that `like` lacks.

    An output that is only the transcript's last text is dropped together with the transcript.
    """
    spare = set(_DETAILS)
    if "transcript" not in like and row.get("output") == last_assistant_text(
        row.get("transcript", [])
    ):
        spare.add("output")
    return {key: value for key, value in row.items() if key in like or key not in spare}


def _outputs(rows: Sequence[OutputRow]) -> set[str]:
    return {digest([row["item"], row.get("output")]) for row in rows if row["status"] == "OK"}
