"""Read Inspect AI's logs: `.json`, and `.eval`, which is a zip with an entry for each sample."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from evaluation_harness.datasets.items import Item, labels_in
from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_RECORD_BYTES, MIB
from evaluation_harness.logs import logs
from evaluation_harness.logs.collected import LoggedAnswer, score_of
from evaluation_harness.logs.inputs import with_choices
from evaluation_harness.logs.inspect_messages import lost_media, transcript_of
from evaluation_harness.logs.inspect_usage import failed_in_scoring, usage_of
from evaluation_harness.logs.task_log import TaskLog
from evaluation_harness.store.runs import Cell, RunStatus
from evaluation_harness.tables.text import check_unpacked_size, open_bytes
from evaluation_harness.text.phrasing import count

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_STATUSES: dict[str, RunStatus] = {"success": "DECIDED", "error": "RUN_ERROR"}
_ATTACHMENT = "attachment://"
_CUT_SHORT = ("max_tokens", "model_length", "length")
_TOOL = "an Inspect log"


def read_eval(path: Path) -> TaskLog:
    file = str(path)
    with open_bytes(path, file) as data, logs.expecting(_TOOL, file):
        try:
            archive = zipfile.ZipFile(data)
            # A sample that was written again has two entries of one name, and the later counts.
            entries = {entry.filename: entry for entry in archive.infolist()}
            check_unpacked_size(sum(entry.file_size for entry in entries.values()), file)

            def read(name: str) -> Any:
                logs.check_log_size(entries[name].file_size, file)
                with archive.open(entries[name]) as member:
                    return logs.parse_log(member.read(entries[name].file_size), file)

            header = read("header.json" if "header.json" in entries else "_journal/start.json")
            names = (n for n in entries if n.startswith("samples/") and n.endswith(".json"))
            return _read(file, header, map(read, names))
        except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError):
            raise EvhError(
                "this is not a whole .eval archive", "Copy it again.", file=file
            ) from None


def read_json(file: str, log: Any) -> TaskLog:
    with logs.expecting(_TOOL, file):
        return _read(file, log, log.get("samples") or [])


def _read(file: str, header: Any, samples: Iterable[Any]) -> TaskLog:
    spec = header["eval"]
    model, task = logs.storable(spec["model"]), logs.storable(str(spec.get("task") or ""))
    log = TaskLog("inspect", file, model, logs.model_name(model), task=task)
    log.status = _STATUSES.get(header.get("status"), "CANCELLED")
    # Samples are stored as they finish. The header's order is the dataset's.
    for planned in (spec.get("dataset") or {}).get("sample_ids") or []:
        log.items[logs.item_id(planned)] = Item(logs.item_id(planned), None, file=file)
    n_with_media = n_invalid = n_cached = n_unreadable = 0
    for sample in samples:
        item = _item(sample, log)
        log.items[item.id] = item
        transcript = transcript_of(sample)
        n_with_media += _has_media(sample["input"]) or lost_media(transcript or [])
        if sample.get("invalidation"):
            n_invalid += 1
            continue
        usage = usage_of(sample, model)
        n_cached += usage is None
        n_unreadable += transcript is None
        scores = list(_scores(sample))
        reasons = {column: reason for column, _, reason in scores if reason}
        row = _row(sample, usage or {}) | logs.filled(transcript=transcript, reasons=reasons)
        answer = LoggedAnswer(row, {column: cell for column, cell, _ in scores}, file, None)
        log.answers.append((item.id, int(sample.get("epoch", 1)), answer))
    if not (columns := {column for _, _, answer in log.answers for column in answer.scores}):
        raise _nothing_scored(log, header, n_invalid)
    if n_with_media:
        log.warn(f"left out the images or other media of {count(n_with_media, 'sample')}.")
    if n_unreadable:
        log.warn(
            f"left out the messages of {count(n_unreadable, 'sample')}, which are over the limit "
            f"of {MAX_RECORD_BYTES // MIB} MiB or of an unknown shape."
        )
    if n_cached:
        log.warn(f"{count(n_cached, 'sample')} used Inspect's cache, so the usage is unknown.")
    if n_invalid:
        log.warn(f"{count(n_invalid, 'sample')} marked as invalid, so missing.")
    epochs = {epoch for _, epoch, _ in log.answers}
    n_epochs = max(int((spec.get("config") or {}).get("epochs") or 1), *epochs)
    log.planned = dict.fromkeys(log.items, range(min(1, *epochs), n_epochs + 1))
    # A scorer that failed on every sample has left no score, and still applies.
    declared = {scorer["name"] for scorer in spec.get("scorers") or []}
    log.measured = dict.fromkeys(log.items, columns | declared)
    _read_headlines(log, header, columns)
    return log


def _nothing_scored(log: TaskLog, header: Any, n_invalid: int) -> EvhError:
    """Return an error that explains why a log has no scores.

    It advises running a scorer only for a log that ran successfully and was never scored.
    """
    rows = [answer.row for _, _, answer in log.answers]
    errors = [row["error_detail"] for row in rows if row["status"] == "ERROR"]
    retry = f"`inspect eval-retry {log.file}`"
    detail = str((header.get("error") or {}).get("message") or next(iter(errors), ""))[:300]
    if log.status == "RUN_ERROR":
        problem = "the task failed before any sample was scored"
        remedy = f"Mend the cause, run {retry}, and import the log that it writes."
    elif not rows:
        problem = f"this log has no {'valid ' * bool(n_invalid)}samples, so nothing to import"
        remedy = "Run the task again with samples logged, and let at least one finish."
    elif log.status == "CANCELLED":
        problem = "the task was stopped, or is still running, and has no scores"
        remedy = f"Let it finish, or run {retry} and import the log that it writes."
    elif len(errors) == len(rows):
        problem = "every sample of this log failed, so it has no scores"
        remedy = "Mend the cause, and run the task again."
    else:
        problem, detail = "this log has no scores", ""
        remedy = f"Score it with `inspect score {log.file}` first."
    return EvhError(problem, remedy, file=log.file, detail=detail)


def _read_headlines(log: TaskLog, header: Any, columns: set[str]) -> None:
    for score in (header.get("results") or {}).get("scores") or []:
        member = f"{score.get('scorer')}.{score['name']}"
        column = member if member in columns else score["name"]
        stated = score["metrics"].get("accuracy") or score["metrics"].get("mean")
        # A task may reduce its epochs in several ways, and replicates are averaged.
        if stated and (column not in log.stated or score.get("reducer") == "mean"):
            log.state(column, stated["value"])


def _item(sample: Any, log: TaskLog) -> Item:
    given = sample["input"]
    if isinstance(given, str):
        question: Any = _text(given, sample)
    else:
        question = [
            {"role": one["role"], "content": _text(one["content"], sample)} for one in given
        ]
    choices = {
        _letter(n): _text(text, sample) for n, text in enumerate(sample.get("choices") or [])
    }
    return Item(
        logs.item_id(sample["id"]),
        logs.storable(with_choices(question, choices)),
        log.fields_from(sample.get("metadata")),
        labels=labels_in(logs.storable(sample.get("target"))),
        file=log.file,
    )


def _letter(place: int) -> str:
    """Return the name that a target uses for a choice: A to Z, and then 1, 2 and so on."""
    return ascii_uppercase[place] if place < 26 else str(place - 25)


def _has_media(given: Any) -> bool:
    contents = [] if isinstance(given, str) else [message["content"] for message in given]
    parts = (part for content in contents if not isinstance(content, str) for part in content)
    return any(part.get("type") not in ("text", "reasoning") for part in parts)


def _row(sample: Any, usage: dict[str, Any]) -> dict[str, Any]:
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    said = choice["message"]["content"] if choice else output.get("completion")
    error = None if failed_in_scoring(sample) else sample.get("error")
    return logs.output_row(
        None if said is None else _text(said, sample),
        error and (error.get("message") or "error"),
        cut_short=choice.get("stop_reason") in _CUT_SHORT,
        **usage,
    )


def _text(content: Any, sample: Any) -> str:
    """Return the text of a message's content, resolving any attachment that it refers to.

    Inspect stores a long text once among the sample's attachments, and cites it by hash.
    """
    if not isinstance(content, str):
        return "\n".join(_text(p["text"], sample) for p in content if p.get("type") == "text")
    attached = (sample.get("attachments") or {}) if content.startswith(_ATTACHMENT) else {}
    return str(attached.get(content.removeprefix(_ATTACHMENT), content))


def _scores(sample: Any) -> Iterator[tuple[str, Cell, str]]:
    """Yield each of the sample's scores as `(column, score, explanation)`."""
    for name, score in (sample.get("scores") or {}).items():
        scorer, value = logs.storable(name), logs.storable(score["value"])
        why = logs.storable(_text(str(score.get("explanation") or ""), sample)).strip()
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", _cell(member), why) for key, member in value.items())
        else:
            yield scorer, _cell(value), why


def _cell(value: Any) -> Cell:
    if isinstance(value, str) and value in _GRADES:
        return _GRADES[value]
    try:
        return "not_a_number" if value is None else score_of(value)
    except ValueError:
        return "not_a_number"
