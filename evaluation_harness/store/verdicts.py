"""Stores every reply that a judge was paid for, in `data/judges/verdicts/`.

The replies are text, and no view shows them. Each command keeps its replies in a file of its own,
one to a line, so that two git branches never change the same file. Replies are appended to an open
file as they arrive, so that a kill loses none. The file is then sealed under a name that holds its
hash. The first release kept one file for each judge.
"""

from __future__ import annotations

import uuid
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from pydantic_core import from_json

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest, digest_bytes, short
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import rubric_sha256
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import (
    RESTORE,
    Stored,
    check_format,
    entries_of,
    read_bytes,
    rows_to_bytes,
)
from evaluation_harness.store.writing import write_file

_OPEN = "open"
_ROW_START, _LAST_KEY = b'{"cost_usd":', b',"served_model":"'
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


class Verdict(Stored):
    """One reply of a judge to one request."""

    format: int = 2
    request: str
    """The hash of everything that was sent, and of where it went."""
    key_order: str | None = None
    """The judge's `key_order`, which the hash in `request` leaves out."""
    reply: str
    served_model: str
    cut_short: bool = False
    """Whether the token limit or a content filter stopped the reply."""
    refused: bool = False
    cost_usd: float | None = None
    replaces: tuple[str, ...] = ()
    """The ids of the earlier replies to this request that this one supersedes."""

    @property
    def id(self) -> str:
        return short(digest([self.reply, self.served_model, self.cut_short, self.replaces]))


def list_verdict_files(project: Project, stem: str = "") -> list[Path]:
    return entries_of(_folder(project), f"{stem}*.jsonl")


def read_verdicts(project: Project, path: Path) -> list[Verdict]:
    """Return the replies in one file, skipping a last line that a kill left incomplete."""
    file, lines = project.relative(path), read_bytes(project, path).splitlines(keepends=True)
    if lines and _is_torn(lines[-1]):
        lines.pop()
    verdicts = [_parse(line, file, number) for number, line in enumerate(lines, 1)]
    if _is_sealed(path) and not path.stem.endswith(_seal(b"".join(lines))):
        problem = "this file has changed since it was written: its name no longer matches its hash"
        raise EvhError(problem, RESTORE, file=file)
    return verdicts


def without_requests(
    project: Project, path: Path, requests: Collection[str]
) -> tuple[Path, bytes] | None:
    """Return the path and bytes of a file's replacement, without the replies to `requests`.

    The result is None if no replies would be left.
    """
    pairs = zip(read_bytes(project, path).splitlines(), read_verdicts(project, path), strict=False)
    data = b"".join(line + b"\n" for line, verdict in pairs if verdict.request not in requests)
    stem = f"{path.stem.rpartition('-')[0]}-{_seal(data)}" if _is_sealed(path) else path.stem
    return (path.with_stem(stem), data) if data else None


def verdicts_stem(judge: Judge) -> str:
    """Return the prefix of the names of one judge's files."""
    return f"{short(rubric_sha256(judge))}-{short(digest(judge.chat.model), 8)}"


class Verdicts:
    """A cache of one judge's stored replies, by request, to which new replies are added."""

    def __init__(self, project: Project, judge: Judge) -> None:
        self._project, self._stem = project, verdicts_stem(judge)
        self._open = _folder(project) / f"{self._stem}-{_OPEN}-{uuid.uuid4().hex[:16]}.jsonl"
        self._sealed: Path | None = None
        self._added: list[Verdict] = []
        self.by_request: dict[str, list[Verdict]] = {}
        self.asked_twice: set[str] = set()
        """The requests that have more than one reply."""
        fits = cache(judge.has_key_order)
        for path in list_verdict_files(project, self._stem):
            for verdict in read_verdicts(project, path):
                if fits(verdict.key_order):
                    self._index(verdict)

    def standing(self, request: str) -> Sequence[Verdict]:
        """Return a request's replies that were not replaced. Only a git merge leaves several."""
        replies = self.by_request.get(request, ())
        if len(replies) < 2:
            return replies
        replaced = {earlier for reply in replies for earlier in reply.replaces}
        by_id = {reply.id: reply for reply in replies}
        return [by_id[name] for name in sorted(by_id.keys() - replaced)]

    def add(self, verdict: Verdict) -> None:
        """Store a reply in place of the current ones, unless it repeats the only current one."""
        standing = self.standing(verdict.request)
        if [_said(one) for one in standing] == [_said(verdict)]:
            return
        verdict = verdict.model_copy(update={"replaces": tuple(one.id for one in standing)})
        self._index(verdict)
        self._added.append(verdict)
        self._project.inside(self._open).parent.mkdir(parents=True, exist_ok=True)
        with self._open.open("ab") as file:
            file.write(rows_to_bytes([verdict.model_dump()]))

    def seal(self) -> None:
        """Move all the added replies into one sorted file, which is named by its hash."""
        if not self._open.exists():
            return
        added = sorted(self._added, key=lambda verdict: verdict.request)
        data = rows_to_bytes(verdict.model_dump() for verdict in added)
        earlier, self._sealed = self._sealed, self._open.with_stem(f"{self._stem}-{_seal(data)}")
        write_file(self._project, self._sealed, data)
        for path in {self._open, earlier or self._open} - {self._sealed}:
            path.unlink()

    def _index(self, verdict: Verdict) -> None:
        if verdict.request in self.by_request:
            self.asked_twice.add(verdict.request)
        self.by_request.setdefault(verdict.request, []).append(verdict)


def _folder(project: Project) -> Path:
    return project.data / "judges" / "verdicts"


def _said(verdict: Verdict) -> tuple[object, ...]:
    return verdict.reply, verdict.served_model, verdict.cut_short, verdict.refused


def _seal(data: bytes) -> str:
    return short(digest_bytes(data.replace(b"\r\n", b"\n")))


def _is_sealed(path: Path) -> bool:
    return path.stem.count("-") == 2


def _is_torn(line: bytes) -> bool:
    is_whole = line.endswith(b"\n") or (_LAST_KEY in line and line.endswith(b'"}'))
    return not is_whole and line.startswith(_ROW_START[: len(line)])


def _parse(line: bytes, file: str, number: int) -> Verdict:
    if line.startswith(_CONFLICT_MARKERS):
        remedy = "Delete the marker lines, and keep the replies of both sides."
        raise EvhError("this line is a git conflict marker", remedy, file=file, line=number)
    try:
        fields = from_json(line)
        check_format(fields, file, Verdict.model_fields["format"].default)
        return Verdict.model_validate(fields)
    except ValueError:
        raise EvhError("this line is damaged", RESTORE, file=file, line=number) from None
