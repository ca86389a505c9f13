"""Read promptfoo's results. Each test becomes an item, and each prompt and provider an arm."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from evaluation_harness.datasets.items import Item
from evaluation_harness.errors import EvhError
from evaluation_harness.logs import logs
from evaluation_harness.logs.collected import LoggedAnswer, score_of
from evaluation_harness.logs.promptfoo_reasons import OVERALL, reasons_of
from evaluation_harness.logs.promptfoo_repeats import Repeats, group_repeats, variables_of
from evaluation_harness.logs.promptfoo_table import rows_of_table
from evaluation_harness.logs.task_log import TaskLog
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.runs import Cell
from evaluation_harness.text.phrasing import count

_TOOL = "promptfoo's results"
# The `failureReason` of a call that failed. A failed assertion also fills in `error`.
_CALL_FAILED = 2
# Assertions of these types run code, and may report named scores that the test does not declare.
_CODE = ("javascript", "python", "ruby", "webhook")

Line = tuple[int | None, Any]
"""A result as `(line number, result)`. The number is None unless the file is JSON Lines."""


def read_json(file: str, document: Any) -> list[TaskLog]:
    with logs.expecting(_TOOL, file):
        summary = document["results"] if isinstance(document["results"], dict) else document
        rows, prompts = summary["results"], summary.get("prompts") or []
        if any("testIdx" not in row for row in rows):
            if "table" not in summary:
                raise EvhError(
                    "these results do not say which test each is of: "
                    "they have neither the `testIdx` of version 3 nor the `table` of version 2",
                    "Write them again with `promptfoo eval -o results.json`.",
                    file=file,
                )
            rows, prompts = list(rows_of_table(summary)), summary["table"]["head"]["prompts"]
        repeat = _stated_repeat(document, len({row["testIdx"] for row in rows}))
        return _read(file, [(None, row) for row in rows], prompts, repeat)


def read_lines(file: str, lines: Iterable[Line]) -> list[TaskLog]:
    with logs.expecting(_TOOL, file):
        return _read(file, lines, [], None)


def _stated_repeat(document: Any, n_tests_run: int) -> int | None:
    if repeat := (document.get("runtimeOptions") or {}).get("repeat"):
        return int(repeat)
    tests = (document.get("config") or {}).get("tests")
    if isinstance(tests, list) and all(isinstance(test, dict) for test in tests):
        return 1 if len(tests) == n_tests_run else None
    return None


def _read(
    file: str, lines: Iterable[Line], prompts: Sequence[Any], repeat: int | None
) -> list[TaskLog]:
    by_test: dict[int, list[Line]] = defaultdict(list)
    for line in sorted(lines, key=lambda one: (one[1]["testIdx"], one[1]["promptIdx"])):
        by_test[int(line[1]["testIdx"])].append(line)
    if not by_test:
        raise EvhError("this file has no results", "Run `promptfoo eval` again.", file=file)
    rows = [row for own in by_test.values() for _, row in own]
    arms = _arms(file, {int(row["promptIdx"]): row for row in rows}, prompts)
    groups = group_repeats({index: own[0][1] for index, own in by_test.items()}, repeat)
    named = {logs.storable(name) for row in rows for name in row.get("namedScores") or {}}
    undeclared = named - {one.get("metric") for row in rows for one in _assertions(row)}
    for group in groups:
        _add_test(arms, group, [by_test[index] for index in group.indexes], named, undeclared)
    for log in arms.values():
        log.graded = {"score", *named} - {"pass"}
    _warn(next(iter(arms.values())), rows, groups, is_repeat_stated=repeat is not None)
    return list(arms.values())


def _arms(file: str, rows: Mapping[int, Any], prompts: Sequence[Any]) -> dict[int, TaskLog]:
    """Return an empty log for each arm, by `promptIdx`, which counts provider and prompt pairs.

    An arm's name numbers its prompt, with the same number under every provider. The prompt's label
    is not used, because by default it is the whole text, which a name must not publish.
    """
    arms = {}
    numbers: dict[Hashable, int] = {}
    seen: Counter[Hashable] = Counter()
    for index in sorted({*rows, *range(len(prompts))}):
        head = prompts[index] if 0 <= index < len(prompts) else None
        head, row = head if isinstance(head, dict) else {}, rows.get(index)
        provider = row["provider"].get("label") or row["provider"]["id"] if row else None
        model = logs.storable(provider or head.get("provider") or "")
        prompt = head.get("id") or (row and (row.get("promptId") or _label(row)))
        name = logs.model_name(model)
        # Two prompts may share a label, and so an id. One provider may be listed twice.
        key = (prompt, head.get("raw"))
        seen[name, key] += 1
        number, copy = numbers.setdefault(key, len(numbers)), seen[name, key]
        if row:
            own_name = name if copy == 1 else f"{name}@{copy}"
            arm, former = f"{own_name}/prompt-{number}", f"{name}/prompt-{index}"
            log = arms[index] = TaskLog("promptfoo", file, model, arm, former)
            log.prompt = digest(logs.storable(prompt)) if prompt else None
            if copy > 1:
                log.warn(f"`{name}` is listed again, as `{own_name}`. A `label` would name it.")
            counts = head.get("metrics") or {}
            if n_graded := counts.get("testPassCount", 0) + counts.get("testFailCount", 0):
                log.state("pass", counts["testPassCount"] / n_graded)
    return arms


def _label(row: Any) -> Any:
    return (row.get("prompt") or {}).get("label")


def _add_test(
    arms: Mapping[int, TaskLog],
    group: Repeats,
    repeats: Sequence[Sequence[Line]],
    named: set[str],
    undeclared: set[str],
) -> None:
    measured = _columns_of([row for lines in repeats for _, row in lines], named, undeclared)
    for replicate, lines in enumerate(repeats):
        for line, row in lines:
            log, given = arms[row["promptIdx"]], logs.storable(variables_of(row)) or None
            if replicate:
                log.repeats[logs.item_id(row["testIdx"])] = given
            if group.item not in log.items:
                first = repeats[0][0][1]
                given = logs.storable(variables_of(first)) or None
                fields = log.fields_from((first.get("testCase") or {}).get("metadata"))
                log.items[group.item] = Item(group.item, given, fields, file=log.file, line=line)
                log.planned[group.item], log.measured[group.item] = range(group.n_planned), measured
            log.answers.append((group.item, replicate, _answer(row, log.file, line)))


def _columns_of(rows: Sequence[Any], named: set[str], undeclared: set[str]) -> set[str]:
    """Return the score columns that apply to one test.

    A named score applies only to the tests that have an assertion which can give it.
    """
    assertions = list(_assertions(rows[0]))
    own = {logs.storable(name) for row in rows for name in row.get("namedScores") or {}}
    own |= named & {one.get("metric") for one in assertions}
    has_code = any(str(one.get("type")).removeprefix("not-") in _CODE for one in assertions)
    if has_code or all(map(_failure, rows)):
        own |= undeclared
    return {*OVERALL, *own}


def _assertions(row: Any) -> Iterator[Any]:
    for assertion in (row.get("testCase") or {}).get("assert") or []:
        yield from [assertion, *(assertion.get("assert") or [])]


def _failure(row: Any) -> Any:
    """Return why the call failed, or a false value if it did not."""
    reported = (row.get("response") or {}).get("error")
    is_ungraded = row.get("error") and not row.get("gradingResult")
    has_failed = row.get("failureReason") == _CALL_FAILED or reported or is_ungraded
    return has_failed and (row.get("error") or reported or "error")


def _is_cached(row: Any) -> bool:
    return bool((row.get("response") or {}).get("cached"))


def _answer(row: Any, file: str, line: int | None) -> LoggedAnswer:
    response, failure = row.get("response") or {}, _failure(row)
    cost = response.get("cost", row.get("cost") or None)
    # A cached reply's time and tokens are the cache's. So is its cost, if that is 0.
    usage = {"cost_usd": cost or None}
    if not _is_cached(row):
        tokens = _tokens(response.get("tokenUsage") or {})
        usage = {"cost_usd": cost, "latency_ms": row.get("latencyMs"), **tokens}
    is_cut = response.get("finishReason") == "length"
    output = logs.output_row(response.get("output"), failure, cut_short=is_cut, **usage)
    scores = {} if failure else _scores(row)
    reasons = logs.storable(reasons_of(row, scores))
    return LoggedAnswer(output | logs.filled(reasons=reasons), scores, file, line)


def _tokens(usage: Any) -> dict[str, Any]:
    prompt, completion = usage.get("prompt"), usage.get("completion")
    reasoning = (usage.get("completionDetails") or {}).get("reasoning")
    # Some providers count reasoning in the total alone.
    if reasoning and usage.get("total") == (prompt or 0) + (completion or 0) + reasoning:
        completion = (completion or 0) + reasoning
    return {"tokens_in": prompt, "tokens_out": completion}


def _scores(row: Any) -> dict[str, Cell]:
    overall = {"pass": row["success"], "score": row["score"]}
    given = overall | logs.storable(row.get("namedScores") or {}) | overall
    return {name: score_of(value) for name, value in given.items()} | _ungraded(row)


def _ungraded(row: Any) -> dict[str, Cell]:
    """Return `scorer_error` for each column whose grader failed.

    promptfoo scores these 0, which says nothing about the system.
    """
    parts = (row.get("gradingResult") or {}).get("componentResults") or []
    broken = [part for part in parts if (part.get("metadata") or {}).get("graderError")]
    if not broken:
        return {}
    named = ((part.get("assertion") or {}).get("metric") for part in broken)
    columns = ["score", *(name for name in named if name in (row.get("namedScores") or {}))]
    if not row["success"] and all(part["pass"] or part in broken for part in parts):
        columns.append("pass")
    return dict.fromkeys(logs.storable(columns), "scorer_error")


def _warn(
    log: TaskLog, rows: Sequence[Any], groups: Sequence[Repeats], *, is_repeat_stated: bool
) -> None:
    if (n_run := sum(len(group.indexes) for group in groups)) > len(groups):
        how = "" if is_repeat_stated else " It does not state --repeat, so identical tests tell."
        log.warn(
            f"its {n_run:,} test runs are repeats of {count(len(groups), 'test')}. Each test is "
            f"one item, with its repeats as replicates.{how}"
        )
    if n_cached := sum(map(_is_cached, rows)):
        log.warn(
            f"{count(n_cached, 'reply', 'replies')} came from promptfoo's cache, so the latency "
            "and tokens are unknown, as is a cost of 0. To measure them, run it with --no-cache."
        )
    if n_ungraded := sum(bool(_ungraded(row)) for row in rows):
        log.warn(f"a grader failed on {count(n_ungraded, 'result')}, which promptfoo scores 0.")
