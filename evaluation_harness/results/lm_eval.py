"""lm-evaluation-harness's samples: `samples_<task>_<time>.jsonl`, from `--log_samples`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from evaluation_harness.datasets.items import Item, labels_in
from evaluation_harness.errors import EvhError
from evaluation_harness.results import logs
from evaluation_harness.results.collected import Answer, Collected, score_of

_FILE_NAME = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(\.gz)?")


def task_of(path: Path) -> str:
    return found["task"] if (found := _FILE_NAME.fullmatch(path.name)) else ""


def read_samples(into: Collected, path: Path, *, with_task: bool) -> None:
    """`with_task` puts the task in each id, since every task numbers its documents from 0."""
    file, task, summary = str(path), task_of(path), _summary(path)
    # The input is the prompt, which each model's template and examples change.
    into.inputs_may_differ = True
    with logs.expecting("lm-evaluation-harness's samples", file):
        name = summary.get("model_name") or path.resolve().parent.name
        arm = into.arm(logs.model_name(name), "lm-eval", file)
        answers: dict[str, Answer] = {}
        for line, row in logs.read_lines(path):
            item = _item(row, task if with_task else "", file, line)
            into.add_item(item)
            said = row.get("filtered_resps") or [None]
            output = logs.output_row(said[0] if len(said) == 1 else said, None)
            # A document has a row for each filter.
            scores = answers.setdefault(item.id, Answer(output, {}, file, line)).scores
            how = row.get("filter", "none")
            for metric in row["metrics"]:
                column = metric if how == "none" else f"{metric}.{how}"
                if isinstance(row[metric], int | float | None):
                    scores[column] = score_of(row[metric])
                stated = summary.get("results", {}).get(task, {}).get(f"{metric},{how}")
                if isinstance(stated, float) and not with_task:
                    arm.stated[column] = stated
    if not answers:
        raise EvhError("this file has no samples", "Run lm_eval with --log_samples.", file=file)
    if not any(answer.scores for answer in answers.values()):
        remedy = "Its metrics are computed over the whole corpus, so items cannot be paired."
        raise EvhError("this file has no scores for single samples", remedy, file=file)
    for item_id, answer in answers.items():
        into.add_answer(arm, item_id, 0, answer)


def _item(row: Any, task: str, file: str, line: int) -> Item:
    requests = row.get("arguments")
    prompt = requests["gen_args_0"]["arg_0"] if isinstance(requests, dict) else row["doc"]
    return Item(
        f"{task}:{row['doc_id']}" if task else str(row["doc_id"]),
        logs.storable(prompt),
        {"task": task} if task else {},
        labels=labels_in(logs.storable(row.get("target"))),
        file=file,
        line=line,
    )


def _summary(path: Path) -> Any:
    """The results file beside it, which alone names the model."""
    found = _FILE_NAME.fullmatch(path.name)
    beside = path.with_name(f"results_{found['time']}.json") if found else None
    return logs.read_document(beside) if beside and beside.is_file() else {}
