"""Build the JSON files of items, answers and reasons under the site's `api/` folder.

Values are whole, unless `longest_text` or a host's limit on file size forces a cut.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic_core import to_json as encode

from evaluation_harness.export.site_files import page_name
from evaluation_harness.store.site_folder import API
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.item import item_view
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Withheld, shown_or
from evaluation_harness.views.serial import to_json

from .cutting import cut_past, cut_value, fair_share
from .files import File, Files

Json = dict[str, Any]

ITEMS_A_FILE = 1000
PAGE_BYTES = 4_000_000
MOST_FILE_BYTES = 24_000_000
"""The largest file to write. Cloudflare Pages refuses a file over 25 MiB."""

_ITEMS_A_BATCH = 100
_NEVER_CUT = ("item", "replicate", "error", "usage", "withheld")
_CUT_BY_MEMBER = ("fields", "rationales", "scorer_errors")
_MARKER_BYTES = 60


def item_files(items: Items, longest_text: int) -> Files:
    for number, start in enumerate(range(0, items.n_items, ITEMS_A_FILE)):
        rows = range(items.n_items)[start : start + ITEMS_A_FILE]
        records = [to_json(item_view(items, row)) for row in rows]
        path = f"{API}/items/{page_name(items.dataset)}/{number}.json"
        yield File(path, _encoded(records, longest_text))


class AnswerFiles:
    """Yields each run's answers once, each board's reasons, and the index of those files."""

    def __init__(self, longest_text: int) -> None:
        self._longest_text = longest_text
        self._outputs: dict[str, list[Json]] = {}
        self._index: list[Json] = []

    def board_files(self, goal: str, board: int, shown: BoardItems) -> Files:
        arms = {}
        for name, arm in shown.arms.items():
            reasons = f"reasons/{page_name(goal)}/{board}-{page_name(name)}"
            arms[name] = yield from self._arm_files(shown.items.ids.value, arm, reasons)
        about = {"goal": goal, "board": board, "dataset": shown.items.dataset}
        self._index.append(
            {**about, "reference": shown.reference, "n_named": shown.n_named, "arms": arms}
        )

    def index_file(self) -> File:
        return File(f"{API}/outputs.json", encode(self._index) + b"\n")

    def _arm_files(
        self, ids: Sequence[str], arm: ArmAnswers, reasons: str
    ) -> Generator[File, None, Json]:
        """Yield an arm's files of answers and reasons, and return the arm's entry in the index."""
        entry: Json = {"run": arm.run, "replicates": arm.replicates, "outputs": [], "reasons": []}
        if not ids:
            return entry | {"withheld": {"item": "hidden_item"}}
        outputs = arm.outputs
        parts: dict[str, Guarded[Any]] = {
            "transcript": outputs.transcripts,
            "error_detail": outputs.errors,
            "artifacts": outputs.artifacts,
        }
        notes = {f"rationales.{name}": own.rationales for name, own in arm.notes.items()}
        notes |= {f"scorer_errors.{name}": own.errors for name, own in arm.notes.items()}
        every = {"output": outputs.outputs, **parts, **notes}
        entry["withheld"] = {k: v.category for k, v in every.items() if isinstance(v, Withheld)}
        if arm.run not in self._outputs:
            sparse = {key: shown_or(part, {}) for key, part in parts.items()}
            answers = partial(_answers, ids, arm, {"error": outputs.failures, **sparse})
            folder = f"outputs/{page_name(arm.run)}"
            self._outputs[arm.run] = yield from self._pages(folder, len(ids), answers)
        entry["outputs"] = self._outputs[arm.run]
        if any(shown_or(column, {}) for column in notes.values()):
            entry["reasons"] = yield from self._pages(
                reasons, len(ids), partial(_reasons, ids, arm)
            )
        return entry

    def _pages(
        self, folder: str, n_items: int, records: Callable[[range], list[Json]]
    ) -> Generator[File, None, list[Json]]:
        """Yield files of about `PAGE_BYTES`, and return their index entries.

        An item's replicates always stay in one file.
        """
        index: list[Json] = []
        for rows, pieces in _grouped(self._pieces(n_items, records)):
            path = f"{folder}/{len(index)}.json"
            index.append({"path": path, "start": rows.start, "stop": rows.stop})
            yield File(f"{API}/{path}", b"[%s]\n" % b",".join(pieces))
        return index

    def _pieces(
        self, n_items: int, records: Callable[[range], list[Json]]
    ) -> Iterator[tuple[range, bytes]]:
        """Yield the records as JSON lists without brackets, in batches if the items are short."""
        for start in range(0, n_items, _ITEMS_A_BATCH):
            batch = range(n_items)[start : start + _ITEMS_A_BATCH]
            if len(data := encode(records(batch))) <= min(self._longest_text, PAGE_BYTES // 4):
                yield batch, data[1:-1]
                continue
            for rows in (range(row, row + 1) for row in batch):
                yield rows, _encoded(records(rows), self._longest_text)[1:-1]


def _grouped(pieces: Iterator[tuple[range, bytes]]) -> Iterator[tuple[range, list[bytes]]]:
    page: list[bytes] = []
    start = stop = size = 0
    for rows, data in pieces:
        if page and data and size + len(data) > PAGE_BYTES:
            yield range(start, stop), page
            page, start, size = [], stop, 0
        page += filter(None, [data])
        stop, size = rows.stop, size + len(data) + len(",")
    yield range(start, stop), page


def _answers(
    ids: Sequence[str], arm: ArmAnswers, sparse: Mapping[str, Mapping[int, object]], rows: range
) -> list[Json]:
    """Return the answer records for these rows.

    They are filled in a column at a time, which is several times as fast as a record at a time.
    """
    replicates = range(arm.replicates)
    places = range(rows.start * arm.replicates, rows.stop * arm.replicates)
    span = slice(places.start, places.stop)
    answers: list[Json] = [{"item": ids[row], "replicate": n} for row in rows for n in replicates]
    for answer, output in zip(answers, shown_or(arm.outputs.outputs, [])[span], strict=False):
        answer["output"] = output
    for key, column in sparse.items():
        for place in filter(column.__contains__, places) if column else ():
            answers[place - places.start][key] = column[place]
    for name, values in arm.outputs.usage.items():
        for answer, value in zip(answers, values[span], strict=True):
            if value is not None:
                answer.setdefault("usage", {})[name] = value
    return answers


def _reasons(ids: Sequence[str], arm: ArmAnswers, rows: range) -> list[Json]:
    found: dict[int, Json] = {}
    places = range(rows.start * arm.replicates, rows.stop * arm.replicates)
    for measure, notes in arm.notes.items():
        for key, column in [("rationales", notes.rationales), ("scorer_errors", notes.errors)]:
            texts = shown_or(column, {})
            for place in filter(texts.__contains__, places):
                found.setdefault(place, {}).setdefault(key, {})[measure] = texts[place]
    return [
        {"item": ids[place // arm.replicates], "replicate": place % arm.replicates, **found[place]}
        for place in sorted(found)
    ]


def _encoded(records: list[Json], longest_text: int) -> bytes:
    """Return the records as JSON that fits in one file.

    Values over `longest_text`, or too long for the file, are cut and named under `cut`.
    """
    if len(data := encode(records)) <= min(longest_text, MOST_FILE_BYTES):
        return data
    parts = [(record, *part) for record in records for part in _parts(record)]
    sizes = [len(encode(holder[key])) for _, _, holder, key in parts]
    naming = sum(len(encode(name)) + len(',"cut":[]') for _, name, _, _ in parts)
    room = MOST_FILE_BYTES - (len(data) - sum(sizes)) - naming
    share = max(fair_share(sizes, room), _MARKER_BYTES)
    if max(sizes, default=0) <= min(share, longest_text):
        return data
    for (record, name, holder, key), size in zip(parts, sizes, strict=True):
        if size > share:
            short = cut_value(holder[key], min(share, longest_text))
        else:
            short = cut_past(holder[key], longest_text)
        if short is not holder[key]:
            holder[key] = short
            record.setdefault("cut", []).append(name)
    return encode(records)


def _parts(record: Json) -> Iterator[tuple[str, Json, str]]:
    """Yield each value that may be cut, as its name and the object and key that hold it."""
    for key, value in record.items():
        if key in _CUT_BY_MEMBER:
            yield from ((f"{key}.{member}", value, member) for member in value)
        elif key not in _NEVER_CUT:
            yield key, record, key
