"""Detect which tool wrote each file given to `evh import-run`, and read them all."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal

from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_RECORD_BYTES
from evaluation_harness.logs import inspect_ai, lm_eval, logs, promptfoo
from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.joining import follow_former_names, join_logs
from evaluation_harness.logs.promptfoo_arms import follow_prompts
from evaluation_harness.logs.roles import Roles
from evaluation_harness.logs.table import read_table
from evaluation_harness.logs.task_log import TaskLog
from evaluation_harness.tables.parquet_files import missing_shards
from evaluation_harness.tables.reading import column_key
from evaluation_harness.tables.text import open_bytes, suffix_of
from evaluation_harness.text.spelling import suggest

Format = Literal["table", "inspect", "promptfoo", "lm-eval"]
_LINES = (".jsonl", ".ndjson")
_TOOLS = {"inspect": "Inspect AI", "promptfoo": "promptfoo", "lm-eval": "lm-eval"}
# An array, or a whole object on the first line and another after it.
_MANY_RECORDS = re.compile(r"\s*(\[|\{[^\r\n]*\}[ \t,]*[\r\n]\s*\{)")


def read_results(
    paths: Sequence[Path],
    named: Format | None,
    scores: Sequence[str],
    columns: Sequence[str],
    name: str | None,
    reading: Reading,
    existing: ExistingDataset,
) -> CollectedResults:
    """Read every file into one set of results.

    `named` is `--format`, `columns` holds each `--column`, and `name` is `--as`.
    """
    roles = Roles(columns, scores or ["score"], needs_system=name is None)
    into, task_logs, summaries = CollectedResults(), [], []
    for path in dict.fromkeys(paths):
        file, suffix = str(path), suffix_of(path)
        kind, document = _recognise(path, named, roles)
        if columns and kind != "table":
            raise EvhError(
                f"--column names the columns of a table, and this is a log of {_TOOLS[kind]}",
                "Leave it out, since a log's parts are known. Import tables in a command of their "
                "own. If this is a table, add `--format table`.",
                file=file,
            )
        match kind:
            case _ if lm_eval.is_summary(document):
                summaries.append(path)
            case "inspect" if suffix == ".eval":
                task_logs.append(inspect_ai.read_eval(path))
            case "inspect":
                task_logs.append(inspect_ai.read_json(file, document))
            case "promptfoo" if suffix in _LINES:
                task_logs += promptfoo.read_lines(file, logs.read_lines(path))
            case "promptfoo":
                task_logs += promptfoo.read_json(file, document)
            case "lm-eval":
                task_logs.append(lm_eval.read_samples(path, is_named=name is not None))
            case _:
                read_table(into, path, roles, name, reading)
    left_out = _tasks_left_out(summaries, task_logs)
    if name is None:
        follow_former_names(task_logs, existing)
        follow_prompts(task_logs, existing)
    join_logs(into, task_logs, existing)
    _narrow(into, scores, name)
    for log in task_logs:
        log.arm = name or log.arm
        into.warnings += log.all_warnings(into.columns)
    into.warnings += [*left_out, *missing_shards(paths)]
    return into


def _recognise(path: Path, named: Format | None, roles: Roles) -> tuple[Format, Any]:
    """Return the file's format, and its content if it is one JSON document that may be a log."""
    suffix, document = suffix_of(path), None
    if suffix == ".eval" and named in (None, "inspect"):
        return "inspect", None
    if named in ("inspect", "promptfoo"):
        document = None if suffix in (".eval", *_LINES) else logs.read_document(path)
    elif suffix == ".json" and named != "table" and not _has_many_records(path):
        document = logs.read_document(path)
    if lm_eval.is_summary(document):
        return "lm-eval", document
    return named or _format_of(path, document, roles), document


def _has_many_records(path: Path) -> bool:
    """Whether a `.json` file is an array or JSON Lines, and so not a log, which is one object."""
    with open_bytes(path, str(path)) as file:
        start = file.read(MAX_RECORD_BYTES)
    text = start.decode(json.detect_encoding(start), errors="replace")
    return bool(_MANY_RECORDS.match(text))


def _format_of(path: Path, document: Any, roles: Roles) -> Format:
    if isinstance(document, dict):
        if "eval" in document or "results" in document:
            return "inspect" if "eval" in document else "promptfoo"
        if not roles.named and "item" not in map(column_key, document):
            raise EvhError(
                "this JSON is no Inspect log, no promptfoo results and no table",
                "Give the file that the tool wrote, or a table with the columns `system`, `item` "
                "and `score`.",
                file=str(path),
            )
    try:
        first = next(logs.read_lines(path), (0, None))[1] if suffix_of(path) in _LINES else None
    except EvhError:
        return "table"
    if lm_eval.is_sample(first):
        return "lm-eval"
    keys = first.keys() if isinstance(first, dict) else set()
    return "promptfoo" if keys >= {"testIdx", "promptIdx"} else "table"


def _tasks_left_out(summaries: Sequence[Path], task_logs: Sequence[TaskLog]) -> list[str]:
    """Return warnings about the tasks in lm-eval's summaries whose samples were not given.

    A summary may be given along with its samples, as the pattern `*` would do. On its own it is
    refused.
    """
    samples = [log for log in task_logs if log.tool == "lm-eval"]
    if summaries and not samples:
        remedy = "Import the samples_*.jsonl files that --log_samples writes beside it."
        problem = "this is lm-eval's summary, which has no samples"
        raise EvhError(problem, remedy, file=str(summaries[0]))
    by_summary: dict[Path, list[TaskLog]] = defaultdict(list, {path: [] for path in summaries})
    for log in samples:
        if beside := lm_eval.summary_beside(Path(log.file)):
            by_summary[beside].append(log)
    return [said for path, own in by_summary.items() for said in lm_eval.tasks_left_out(path, own)]


def _narrow(found: CollectedResults, scores: Sequence[str], name: str | None) -> None:
    """Keep only the score columns that `--score` names, and apply the arm name from `--as`."""
    if not found.columns:
        rows = (answer.row for arm in found.arms.values() for answer in arm.answers.values())
        raise EvhError(
            "every call in these results failed, so they have no scores",
            "Mend the cause, and run them again.",
            detail=next(rows, {}).get("error_detail", "")[:300],
        )
    for column in scores:
        if column not in found.columns:
            raise EvhError(f"there is no score `{column}`", suggest(column, found.columns))
    if unwanted := found.columns.keys() - (scores or found.columns):
        _forget_reasons(found, unwanted)
    found.columns = dict.fromkeys(scores or found.columns)
    if name and len(found.arms) > 1:
        raise EvhError(
            f"--as renames a single system, and these results have {len(found.arms):,}",
            "Leave it out, or import each system from a file of its own.",
        )
    if name:
        found.arms = {name: next(iter(found.arms.values()))}


def _forget_reasons(found: CollectedResults, columns: Collection[str]) -> None:
    for row in (answer.row for arm in found.arms.values() for answer in arm.answers.values()):
        kept = {name: why for name, why in row.pop("reasons", {}).items() if name not in columns}
        row |= logs.filled(reasons=kept)
