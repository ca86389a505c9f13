"""Inspect AI's logs: `.json`, and `.eval`, which is a zip with an entry for each sample."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from evaluation_harness.datasets.items import Item, labels_in
from evaluation_harness.errors import EvhError
from evaluation_harness.results import logs
from evaluation_harness.results.collected import Answer, Collected, scalars, score_of
from evaluation_harness.store.runs import Cell, RunStatus
from evaluation_harness.tables.text import check_unpacked_size, open_bytes

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_STATUSES: dict[str, RunStatus] = {"success": "DECIDED", "error": "RUN_ERROR"}
_ATTACHMENT = "attachment://"
_TOOL = "an Inspect log"


def read_eval(into: Collected, path: Path) -> None:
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
            _collect(into, file, header, map(read, names))
        except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError):
            raise EvhError(
                "this is not a whole .eval archive", "Copy it again.", file=file
            ) from None


def read_json(into: Collected, file: str, log: Any) -> None:
    with logs.expecting(_TOOL, file):
        _collect(into, file, log, log.get("samples") or [])


def _collect(into: Collected, file: str, header: Any, samples: Iterable[Any]) -> None:
    spec = header["eval"]
    arm = into.arm(logs.model_name(spec["model"]), "inspect", file)
    if (status := _STATUSES.get(header.get("status"), "CANCELLED")) != "DECIDED":
        arm.status = status
    # Samples are stored as they finish. The header's order is the dataset's.
    for planned in (spec.get("dataset") or {}).get("sample_ids") or []:
        into.add_item(Item(str(planned), None, file=file))
    n_samples, has_scores, unscored = 0, False, []
    for sample in samples:
        item, scores = _item(sample, file), dict(_scores(sample))
        into.add_item(item)
        into.add_answer(
            arm, item.id, sample.get("epoch", 1), Answer(_row(sample), scores, file, None)
        )
        n_samples, has_scores = n_samples + 1, has_scores or bool(scores)
        unscored += [item.id for cell in scores.values() if cell == "not_a_number"]
    if not n_samples:
        remedy = "Run the task again with samples logged, and let at least one finish."
        raise EvhError("this log has no samples, so there is nothing to import", remedy, file=file)
    if not has_scores:
        raise EvhError("this log has no scores", "Score it with `inspect score` first.", file=file)
    into.warn_of_unscored(file, unscored)
    for score in (header.get("results") or {}).get("scores") or []:
        stated = score["metrics"].get("accuracy") or score["metrics"].get("mean")
        if stated and isinstance(stated["value"], int | float):
            arm.stated[score["name"]] = stated["value"]


def _item(sample: Any, file: str) -> Item:
    given = sample["input"]
    if not isinstance(given, str):
        given = [{"role": one["role"], "content": _text(one["content"], sample)} for one in given]
    return Item(
        str(sample["id"]),
        logs.storable(_text(given, sample) if isinstance(given, str) else given),
        logs.storable(scalars(sample.get("metadata"))),
        labels=labels_in(logs.storable(sample.get("target"))),
        file=file,
    )


def _row(sample: Any) -> dict[str, Any]:
    output, seconds = sample.get("output") or {}, sample.get("total_time")
    choices = output.get("choices")
    said = choices[0]["message"]["content"] if choices else output.get("completion")
    usages = list((sample.get("model_usage") or {}).values())

    def total(key: str) -> float | None:
        parts = [usage.get(key) for usage in usages]
        return sum(parts) if parts and None not in parts else None

    return logs.output_row(
        None if said is None else _text(said, sample),
        sample.get("error") and (sample["error"].get("message") or "error"),
        cost_usd=total("total_cost"),
        latency_ms=seconds and round(seconds * 1000, 3),
        tokens_in=total("input_tokens"),
        tokens_out=total("output_tokens"),
    )


def _text(content: Any, sample: Any) -> str:
    """Long texts are kept once among the sample's attachments, and cited by hash."""
    if not isinstance(content, str):
        return "\n".join(_text(p["text"], sample) for p in content if p.get("type") == "text")
    attached = (sample.get("attachments") or {}) if content.startswith(_ATTACHMENT) else {}
    return str(attached.get(content.removeprefix(_ATTACHMENT), content))


def _scores(sample: Any) -> Iterator[tuple[str, Cell]]:
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", _cell(member)) for key, member in value.items())
        else:
            yield scorer, _cell(value)


def _cell(value: Any) -> Cell:
    if isinstance(value, str) and value in _GRADES:
        return _GRADES[value]
    try:
        return "not_a_number" if value is None else score_of(value)
    except ValueError:
        return "not_a_number"
