"""promptfoo's results. An item is a test, and a system is a prompt with a provider."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from evaluation_harness.datasets.items import Item
from evaluation_harness.errors import EvhError
from evaluation_harness.results import logs
from evaluation_harness.results.collected import Answer, Collected, scalars, score_of

_TOOL = "promptfoo's results"
# Its `failureReason` for a call that failed. A failed assertion also fills in `error`.
_CALL_FAILED = 2


def read_json(into: Collected, file: str, log: Any) -> None:
    with logs.expecting(_TOOL, file):
        summary = log["results"] if isinstance(log["results"], dict) else log
        names = read_rows(into, file, ((None, row) for row in summary["results"]))
        for index, prompt in enumerate(summary.get("prompts") or []):
            counts = prompt.get("metrics") or {}
            n_graded = counts.get("testPassCount", 0) + counts.get("testFailCount", 0)
            if index in names and n_graded:
                into.arms[names[index]].stated["pass"] = counts["testPassCount"] / n_graded


def read_rows(into: Collected, file: str, rows: Iterable[tuple[int | None, Any]]) -> dict[int, str]:
    """Returns the name of the arm for each `promptIdx`."""
    names = {}
    with logs.expecting(_TOOL, file):
        for line, row in sorted(rows, key=lambda one: (one[1]["testIdx"], one[1]["promptIdx"])):
            provider, test = row["provider"], row.get("testCase") or {}
            # A prompt's label is by default its whole text, which a name must not publish.
            model = logs.model_name(provider.get("label") or provider["id"])
            name = f"{model}/prompt-{row['promptIdx']}"
            names[row["promptIdx"]] = name
            given, fields = (
                test.get("vars") or row.get("vars") or None,
                scalars(test.get("metadata")),
            )
            item = Item(
                str(row["testIdx"]),
                logs.storable(given),
                logs.storable(fields),
                file=file,
                line=line,
            )
            into.add_item(item)
            into.add_answer(into.arm(name, "promptfoo", file), item.id, 0, _answer(row, file, line))
    if not names:
        raise EvhError("this file has no results", "Run `promptfoo eval` again.", file=file)
    return names


def _answer(row: Any, file: str, line: int | None) -> Answer:
    response = row.get("response") or {}
    is_ungraded = row.get("error") and not row.get("gradingResult")
    has_failed = row.get("failureReason") == _CALL_FAILED or response.get("error") or is_ungraded
    # A cached reply's time and tokens are the cache's, and not the system's.
    tokens = {} if response.get("cached") else response.get("tokenUsage") or {}
    output = logs.output_row(
        response.get("output"),
        has_failed and (row.get("error") or response.get("error") or "error"),
        cost_usd=response.get("cost", row.get("cost") or None),
        latency_ms=None if response.get("cached") else row.get("latencyMs"),
        tokens_in=tokens.get("prompt"),
        tokens_out=tokens.get("completion"),
    )
    scores = {"pass": row["success"], "score": row["score"]}
    scores = (
        {}
        if has_failed
        else scores | {k: v for k, v in (row.get("namedScores") or {}).items() if k not in scores}
    )
    return Answer(output, {name: score_of(value) for name, value in scores.items()}, file, line)
