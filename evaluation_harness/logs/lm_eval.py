"""Read lm-evaluation-harness's `samples_<task>_<time>.jsonl`, which `--log_samples` writes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evaluation_harness.datasets.items import Item, labels_in
from evaluation_harness.errors import EvhError
from evaluation_harness.logs import logs
from evaluation_harness.logs.collected import LoggedAnswer, score_of
from evaluation_harness.logs.lm_eval_text import quote_of, text_of
from evaluation_harness.logs.task_log import TaskLog, quoted
from evaluation_harness.text.phrasing import count

_FILE_NAME = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(\.gz)?")
# Older rows do not list their `metrics`. Every key but these is then a metric.
_NOT_METRICS = frozenset(
    ["doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"]
) | {"doc_hash", "prompt_hash", "target_hash"}
_NO_FILTER = "none"

Scores = dict[tuple[str, str], Any]
"""A document's values, by metric and filter."""


def is_sample(row: Any) -> bool:
    keys = row.keys() if isinstance(row, dict) else set()
    return "doc_id" in keys and bool(keys & {"metrics", "resps", "filtered_resps"})


def is_summary(document: Any) -> bool:
    keys = document.keys() if isinstance(document, dict) else set()
    return "n-samples" in keys or keys >= {"results", "versions", "config"}


def summary_beside(path: Path) -> Path | None:
    """Find the summary with the same timestamp as a samples file. Only it names the model.

    Its name usually starts with `results_`, but `--output_path` may change that.
    """
    found = _FILE_NAME.fullmatch(path.name)
    beside = path.parent.glob(f"*_{found['time']}.json") if found else ()
    return min(beside, key=lambda one: (not one.name.startswith("results_"), one), default=None)


def read_samples(path: Path, *, is_named: bool) -> TaskLog:
    """Read one task's samples. `is_named` says that the user gave the arm's name with --as."""
    file, beside = str(path), summary_beside(path)
    task = found["task"] if (found := _FILE_NAME.fullmatch(path.name)) else ""
    summary = logs.read_document(beside) if beside else {}
    with logs.expecting("lm-evaluation-harness's summary", str(beside)):
        parts = ("results", "configs", "n-samples", "higher_is_better")
        headlines, config, sizes, higher = ({**summary.get(p, {}).get(task, {})} for p in parts)
        folder = logs.storable(path.resolve().parent.name)
        model = logs.storable(summary.get("model_name")) or folder
        log = TaskLog("lm-eval", file, model, logs.model_name(model), task=task)
        filters = [str(one["name"]) for one in config.get("filter_list") or []]
    if beside and not beside.name.startswith("results_"):
        log.former_arm = folder
    if not summary.get("model_name") and not is_named:
        log.warnings.append(
            f"No summary beside the samples names the model, so the arm is `{log.arm}`, after "
            "their folder. --as gives it another name."
        )
    with logs.expecting("lm-evaluation-harness's samples", file):
        documents = _read_rows(log, path, config, filters or _filters_in(headlines))
        for (metric, how), column in _add_scores(log, documents).items():
            log.state(column, headlines.get(f"{metric},{how}"))
            if higher.get(metric) is False:
                log.lower_is_better.add(column)
        _warn_of_gaps(log, documents, headlines, sizes.get("effective") or 0)
    return log


def tasks_left_out(summary: Path, imported: Sequence[TaskLog]) -> list[str]:
    """Return a warning if the summary has tasks whose samples are not among those imported."""
    with logs.expecting("lm-evaluation-harness's summary", str(summary)):
        tasks = set(logs.read_document(summary).get("n-samples") or {})
    if not (absent := tasks - {log.task for log in imported}):
        return []
    return [
        f"{summary}: left out {len(absent):,} of its {count(len(tasks), 'task')}, whose "
        f"samples_*.jsonl were not given: {quoted(sorted(absent), most=5)}."
    ]


def _read_rows(log: TaskLog, path: Path, config: Any, filters: Sequence[str]) -> dict[str, Scores]:
    """Add the file's items and answers to `log`, and return each document's metric values.

    A document has a row for each filter. Older rows do not name their filter, but come in the
    filters' order.
    """
    documents: dict[str, Scores] = defaultdict(dict)
    filters_seen: dict[str, list[str]] = defaultdict(list)
    most_replies, n_without_gold = 1, 0
    for line, raw in logs.read_lines(path):
        row = logs.storable(raw)
        item = logs.item_id(row["doc_id"])
        seen = filters_seen[item]
        if not seen:
            text = text_of(row, config)
            given, labels = logs.storable(text.input), labels_in(logs.storable(text.target))
            log.items[item] = Item(item, given, labels=labels, file=log.file, line=line)
            log.quotes[item] = quote_of(row, given)
            log.answers.append(
                (item, 0, LoggedAnswer(logs.output_row(text.output, None), {}, log.file, line))
            )
            most_replies = max(most_replies, text.n_replies)
            n_without_gold += text.target is None and row.get("target") is not None
        how = str(row.get("filter") or _nth_filter(filters, len(seen)))
        if how in seen:
            problem = "duplicate row: an earlier one has the same `doc_id` and filter"
            remedy = "Import the files as lm-eval wrote them, without joining them."
            raise EvhError(problem, remedy, file=log.file, line=line, detail=f"item {item}")
        seen.append(how)
        metrics = row["metrics"] if "metrics" in row else [k for k in row if k not in _NOT_METRICS]
        documents[item] |= {(metric, how): row[metric] for metric in metrics}
    if not documents:
        raise EvhError("this file has no samples", "Run lm_eval with --log_samples.", file=log.file)
    if most_replies > 1:
        log.warn(f"a sample's scores are of up to {most_replies} replies. Only the first is kept.")
    if n_without_gold:
        log.warn(
            f"no gold for {count(n_without_gold, 'item')} whose choices are the prompts, since the "
            "samples do not say which is right. The imported scores do not need it."
        )
    return documents


def _nth_filter(filters: Sequence[str], place: int) -> str:
    if filters:
        return filters[min(place, len(filters) - 1)]
    return f"filter-{place + 1}" if place else _NO_FILTER


def _filters_in(headlines: Any) -> list[str]:
    return list(dict.fromkeys(how for _, how in _stated_keys(headlines)))


def _stated_keys(headlines: Any) -> Iterator[tuple[str, str]]:
    for key in headlines:
        metric, comma, how = key.partition(",")
        if comma and not metric.endswith("_stderr"):
            yield metric, how


def _add_scores(log: TaskLog, documents: dict[str, Scores]) -> dict[tuple[str, str], str]:
    """Add the scores to the log's answers, and return the column for each metric and filter.

    A metric that does not have one number for each sample is left out.
    """
    keys = dict.fromkeys(key for scores in documents.values() for key in scores)
    left_out = {
        metric
        for scores in documents.values()
        for (metric, _), value in scores.items()
        # A sample's `perplexity` is its log-likelihood, for which higher is better.
        if metric == "perplexity" or not isinstance(value, int | float | None)
    }
    columns = {key: _column(*key) for key in keys if key[0] not in left_out}
    names = quoted(sorted(left_out))
    if not columns:
        raise EvhError(
            "this file has no scores for single samples" + f", only {names}" * bool(left_out),
            "No metric gives each sample one number, so items cannot be paired. That is so of "
            "metrics over the whole corpus, and of numbers saved as text. Leave the file out.",
            file=log.file,
        )
    if left_out:
        log.warn(f"left out {names}: such a metric is no mean of one number for each sample.")
    for item, _, answer in log.answers:
        own = documents[item]
        answer.scores.update({name: score_of(own[k]) for k, name in columns.items() if k in own})
        metrics = {metric for metric, _ in own}
        log.measured[item] = [name for (metric, _), name in columns.items() if metric in metrics]
    return columns


def _column(metric: str, how: str) -> str:
    return metric if how == _NO_FILTER else f"{metric}.{how}"


def _warn_of_gaps(log: TaskLog, documents: dict[str, Scores], headlines: Any, n_run: int) -> None:
    if len(documents) < n_run:
        log.warn(f"it holds only {len(documents):,} of the {n_run:,} samples that were evaluated.")
    present = {key for scores in documents.values() for key in scores}
    if absent := [_column(*key) for key in _stated_keys(headlines) if key not in present]:
        log.warn(f"no sample has {quoted(absent)}, which the summary gives.")
