"""Writes a labelling task as one HTML file, in which a person labels and downloads a table."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.page_assets import page_html
from evaluation_harness.labels.sheet import NAMING_COLUMNS, cell_text, fit_to_cell
from evaluation_harness.labels.task import Question, Task
from evaluation_harness.limits import MAX_LABEL_PAGE_ROWS, MAX_LABEL_PAGE_TEXT_BYTES, MIB
from evaluation_harness.store.handed_files import write_whole
from evaluation_harness.store.hashing import digest_bytes, short
from evaluation_harness.store.names import file_name
from evaluation_harness.tables.writing import guard

SUFFIXES = (".html", ".htm")
# Where a task names the run that gave an output, the name goes in that output's title.
_MAKER_OF = {"output": "arm", "baseline_output": "baseline"}
_TASK_ELEMENT = b'<script id="task"'
# Line separators, which editors rewrite, and halves of characters, which UTF-8 cannot hold.
_UNWRITABLE = re.compile("[\u2028\u2029\ud800-\udfff]")


def write_page(task: Task, path: Path, force: bool) -> list[str]:
    """Write the labelling page, and return the warnings for whoever hands it out."""
    if path.suffix.lower() not in SUFFIXES:
        raise EvhError("a labelling page is an .html file", "Change --out.", file=str(path))
    _check_size(task)
    first = task.questions[0]
    asked = {
        "choices": list(task.choices),
        "header": [guard(name) for name in ("item", "input", *first.shown, *first.carried)],
        "questions": [_for_browser(question) for question in task.questions],
    }
    # Pages with one `id` can resume each other's downloads.
    page_id = _id_of(asked)
    setting = {
        "id": page_id,
        "dataset": task.dataset,
        "instructions": task.instructions,
        "isRandomOrder": task.is_random_order,
    }
    # Pages with one `storageId` share their work in a browser, wherever the files are moved to.
    storage_id = _id_of([setting, path.as_posix()])
    download = f"labels-{file_name(task.dataset)}-{storage_id[1:7]}.csv"
    content = {**setting, **asked, "storageId": storage_id, "fileName": download}
    replaced = path.read_bytes() if force and path.is_file() else b""
    write_whole(path, page_html(task.dataset, _to_json(content)).encode(), force)
    if _TASK_ELEMENT not in replaced or storage_id.encode() in replaced:
        return []
    return [_work_left_behind(can_resume=page_id.encode() in replaced)]


def _id_of(value: object) -> str:
    """Hash a value into an id. It starts with a letter, so no spreadsheet reads it as a number."""
    return "p" + short(digest_bytes(_to_json(value).encode()))


def _work_left_behind(*, can_resume: bool) -> str:
    then = (
        "This page can resume from that download."
        if can_resume
        else "This page has other rows or choices, so give that download to `label-import`."
    )
    return (
        "Warning: this replaced a different page, and work that a browser keeps for that one is "
        "not carried over. Have it downloaded first, from a tab or a copy of the old page, which "
        f"its command and files would also write again. {then}"
    )


def _check_size(task: Task) -> None:
    """Refuse a task that a browser would be slow to open, before any work is spent on it."""
    if len(task.questions) > MAX_LABEL_PAGE_ROWS:
        raise _too_large(f"{MAX_LABEL_PAGE_ROWS:,} rows, and this has {len(task.questions):,}")
    texts = (
        json.dumps([one.input, *one.shown.values()], ensure_ascii=False) for one in task.questions
    )
    sizes = accumulate(len(text.encode(errors="surrogatepass")) for text in texts)
    if any(size > MAX_LABEL_PAGE_TEXT_BYTES for size in sizes):
        raise _too_large(f"{MAX_LABEL_PAGE_TEXT_BYTES // MIB} MiB of text, and this has more")


def _for_browser(question: Question) -> Mapping[str, object]:
    """Return a question as the page's script takes it.

    `values` are what the labeller reads, and `cells` are the start of the row that they download.
    """
    read = [("input", question.input), *question.shown.items()]
    makers = {
        column: maker
        for column, maker in _MAKER_OF.items()
        if column in question.shown and maker in question.shown
    }
    values = [
        [f"{name} of {question.shown[makers[name]]}" if name in makers else name, _exactly(value)]
        for name, value in read
        if name not in makers.values() and name not in question.absent
    ]
    cells = [
        ("item", question.item),
        *((name, fit_to_cell(cell_text(value))) for name, value in read),
        *question.carried.items(),
    ]
    return {
        "item": question.item,
        "values": values,
        "cells": [guard(text, exact=name in NAMING_COLUMNS) for name, text in cells],
    }


def _exactly(value: JsonValue) -> JsonValue:
    """Wrap a value for the item view's renderers, with JSON as text so no number is rounded."""
    return value if isinstance(value, str) else {"json": json.dumps(value, ensure_ascii=False)}


def _to_json(value: object) -> str:
    """Encode JSON for a script element. It escapes `<`, so no text can end the element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return _UNWRITABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _too_large(limit: str) -> EvhError:
    return EvhError(
        f"a labelling page holds at most {limit}",
        "Take fewer items with --sample N, or write a sheet.",
    )
