"""Makes the header of a new run, and seals a run that has ended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import (
    HEADER,
    NUMBERS,
    OUTPUTS,
    TRIAL,
    Cell,
    Run,
    RunStatus,
    is_cut_short,
    moments_of,
    numbers_of,
    run_folder,
)
from evaluation_harness.store.stored import (
    now,
    rows_to_bytes,
)
from evaluation_harness.store.system_config import SYSTEM_CONFIG, SystemConfig
from evaluation_harness.store.writing import write_durably, write_folder

# A run is in format 3 only if a row has one of these, which an earlier evh would pass over.
_FORMAT_3_KEYS = frozenset({"transcript", "bad_transcript", "reasons"})


def new_run(
    arm: str, dataset: Dataset, earlier: Sequence[Run], *, is_trial: bool = False, **details: object
) -> Run:
    """Return the header of the arm's next run on the dataset. `earlier` is every stored run."""
    own = [run for run in earlier if run.arm == arm]
    number = max((run.number for run in own if run.dataset == dataset.dataset), default=0) + 1
    after_the_others = (moment + timedelta(microseconds=1) for moment in moments_of(own).values())
    started_at, ordered_at = now(), max([datetime.now(UTC), *after_the_others])
    stem, unique = id_stem(arm), id_ending(arm, dataset.dataset, number, ordered_at)
    return Run.model_validate(
        {
            "run": f"{TRIAL * is_trial}{started_at:%Y%m%d-%H%M%S}-{stem}-{unique}",
            "arm": arm,
            "dataset": dataset.dataset,
            "dataset_sha256": dataset.sha256,
            "number": number,
            "ordered_at": ordered_at,
            "started_at": started_at,
            "n_items": dataset.n_items,
            **details,
        }
    )


def id_stem(arm: str) -> str:
    """Return the readable part of a run's id, which comes from the arm's name."""
    return file_name(arm).partition("~")[0][:40]


def id_ending(arm: str, dataset: str, number: int, ordered_at: datetime) -> str:
    """Return the hash that ends a run's id.

    `former_names` computes it again, to learn what the arm was called.
    """
    return short(digest([arm, dataset, number, ordered_at.isoformat()]), 8)


def write_finished_run(
    project: Project,
    run: Run,
    status: RunStatus,
    rows: Sequence[OutputRow],
    *,
    imported: Mapping[str, list[Cell]] | None = None,
    order: list[int] | None = None,
    config: SystemConfig | None = None,
) -> Run:
    """Seal a run: atomically replace its folder, journal included, with the finished one.

    `rows` has one row for every item and replicate in dataset order, ABSENT where there is no
    result.
    """
    if len(rows) != run.n_items * run.replicates:
        raise ValueError("a run is sealed with one row for every item and replicate")
    outputs, numbers = rows_to_bytes(rows), numbers_of(rows, imported, order).to_bytes()
    failed = (row for row in rows if row["status"] in ("ERROR", "TIMEOUT"))
    sealed = run.model_copy(
        update={
            "format": run.format if all(map(_FORMAT_3_KEYS.isdisjoint, rows)) else 3,
            "status": status,
            "completeness": "COMPLETE" if status in ("DECIDED", "DECIDED_EARLY") else "PARTIAL",
            # A killed run ended at no known time, and two git branches must seal it alike.
            "finished_at": now() if run.status == "RUNNING" else None,
            "n_reused": sum("reused_from" in row for row in rows),
            "n_cut_short": sum(is_cut_short(run, row) for row in rows),
            "errors": dict(Counter(row.get("error_kind", "error") for row in failed)),
            "outputs_sha256": digest_bytes(outputs),
            "numbers_sha256": digest_bytes(numbers),
        }
    )
    with write_folder(project, run_folder(project, run.run)) as folder:
        write_durably(folder / OUTPUTS, outputs)
        write_durably(folder / NUMBERS, numbers)
        write_durably(folder / HEADER, sealed.to_bytes())
        if config:
            write_durably(folder / SYSTEM_CONFIG, config.to_bytes())
    return sealed
