"""Telling which tool wrote each file, and reading them all."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.results import inspect_ai, lm_eval, logs, promptfoo
from evaluation_harness.results.collected import Collected
from evaluation_harness.results.table import read_table
from evaluation_harness.spelling import suggest
from evaluation_harness.tables.text import suffix_of

Format = Literal["table", "inspect", "promptfoo", "lm-eval"]
_LINES = (".jsonl", ".ndjson")


def read_results(
    paths: Sequence[Path],
    named: Format | None,
    scores: Sequence[str],
    name: str | None,
    reading: Reading,
) -> Collected:
    into = Collected()
    several_tasks = len(set(filter(None, map(lm_eval.task_of, paths)))) > 1
    for path in dict.fromkeys(paths):
        file, suffix = str(path), suffix_of(path)
        is_document = named in ("inspect", "promptfoo") or (suffix == ".json" and named != "table")
        is_archive = suffix == ".eval" and named in (None, "inspect")
        document = (
            logs.read_document(path) if is_document and suffix not in (".eval", *_LINES) else None
        )
        if isinstance(document, dict) and "n-samples" in document:
            if len(paths) > 1 and any(map(lm_eval.task_of, paths)):
                continue
            remedy = "Import the samples_*.jsonl files that --log_samples writes beside it."
            raise EvhError("this is lm-eval's summary, which has no samples", remedy, file=file)
        match "inspect" if is_archive else named or _format_of(path, document):
            case "inspect" if is_archive:
                inspect_ai.read_eval(into, path)
            case "inspect":
                inspect_ai.read_json(into, file, document)
            case "promptfoo" if suffix in _LINES:
                promptfoo.read_rows(into, file, logs.read_lines(path))
            case "promptfoo":
                promptfoo.read_json(into, file, document)
            case "lm-eval":
                lm_eval.read_samples(into, path, with_task=several_tasks)
            case _:
                read_table(into, path, scores or ["score"], name, reading)
    return _narrowed(into, scores, name)


def _format_of(path: Path, document: Any) -> Format:
    if isinstance(document, dict):
        return (
            "inspect" if "eval" in document else "promptfoo" if "results" in document else "table"
        )
    try:
        first = next(logs.read_lines(path), (0, None))[1] if suffix_of(path) in _LINES else None
    except EvhError:
        return "table"
    keys = first.keys() if isinstance(first, dict) else set()
    if keys >= {"doc_id", "metrics"}:
        return "lm-eval"
    return "promptfoo" if keys >= {"testIdx", "promptIdx"} else "table"


def _narrowed(found: Collected, scores: Sequence[str], name: str | None) -> Collected:
    for column in scores:
        if column not in found.columns:
            raise EvhError(f"there is no score `{column}`", suggest(column, found.columns))
    found.columns = dict.fromkeys(scores or found.columns)
    if not found.columns:
        raise EvhError("these results have no scores", "Every call in them failed.")
    if name and len(found.arms) > 1:
        raise EvhError(
            f"--as renames a single system, and these results have {len(found.arms):,}",
            "Leave it out, or import each system from a file of its own.",
        )
    if name:
        found.arms = {name: next(iter(found.arms.values()))}
    return found
