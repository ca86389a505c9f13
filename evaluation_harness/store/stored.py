"""The base classes, readers and encoders of the files that evh writes.

They all have one shape: a JSON header with a format number, and rows whose hash the header records.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import canonical_json, digest_bytes
from evaluation_harness.store.project import Project

FORMAT = 1
RESTORE = "Restore it from version control; `evh validate` checks the whole project."
MISPLACED = "If it is a copy or a link, remove it. If it was renamed, give it its old name."


class Part(BaseModel):
    """The base class of an object that is nested inside a stored file."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Stored(Part):
    """The base class of a whole stored file.

    Each kind of file increases its own `format` when its keys or their meaning change.
    """

    format: int = FORMAT

    @classmethod
    def newest_format(cls) -> int:
        """Return the highest format of this kind of file that this evh can read."""
        return int(cls.model_fields["format"].default)

    def to_bytes(self) -> bytes:
        return header_bytes(self.model_dump(mode="json"))


class StoredLists(Stored):
    """A stored file that is mostly long lists of numbers, and so is written one key to a line."""

    def to_bytes(self) -> bytes:
        fields = sorted(self.model_dump(mode="json").items())
        lines = (b'  "%s": %s' % (key.encode(), canonical_json(value)) for key, value in fields)
        return b"{\n" + b",\n".join(lines) + b"\n}\n"


S = TypeVar("S", bound=Stored)


def header_bytes(fields: object) -> bytes:
    text = json.dumps(fields, indent=2, sort_keys=True, ensure_ascii=False, allow_nan=False)
    return f"{text}\n".encode()


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def read_bytes(project: Project, path: Path, sha256: str | None = None) -> bytes:
    """Return a stored file's bytes, checked against `sha256` if that is given."""
    try:
        data = project.inside(path).read_bytes()
    except FileNotFoundError:
        raise EvhError("this file is missing", RESTORE, file=project.relative(path)) from None
    if sha256 is None or digest_bytes(data) == sha256:
        return data
    # Git may have checked the file out with CRLF, and evh writes only LF.
    data = data.replace(b"\r\n", b"\n")
    if digest_bytes(data) != sha256:
        _refuse_conflict_markers(data, project.relative(path))
        raise EvhError(
            "this file has changed since it was written: its hash no longer matches",
            RESTORE,
            file=project.relative(path),
        )
    return data


def read_stored(project: Project, path: Path, model: type[S], sha256: str | None = None) -> S:
    """Read a stored JSON file into `model`, checking its format and any `sha256`."""
    data = read_bytes(project, path, sha256)
    try:
        return parse_stored(data, model)
    except EvhError as error:
        error.file = project.relative(path)
        raise


def parse_stored(data: bytes, model: type[S]) -> S:
    """Parse a stored JSON file into `model`. The caller adds the file's name to any error."""
    try:
        fields = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        _refuse_conflict_markers(data, "")
        raise EvhError("this file is not valid JSON", RESTORE, detail=str(error)) from None
    check_format(fields, "", model.newest_format())
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        detail = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        raise EvhError("this file is damaged", RESTORE, detail=detail) from None


def _refuse_conflict_markers(data: bytes, file: str) -> None:
    if re.search(rb"(?m)^<{7} ", data):
        raise EvhError(
            "this file holds git conflict markers",
            "Keep one branch's version of it and of the files written with it, then repeat the "
            "other branch's command.",
            file=file,
        )


def check_format(fields: object, file: str, newest: int = FORMAT) -> None:
    version = fields.get("format") if isinstance(fields, dict) else None
    if not isinstance(version, int) or version < 1:
        raise EvhError("this file has no format number", RESTORE, file=file)
    if version > newest:
        raise EvhError(
            f"this file has format {version}, newer than the format {newest} that this evh reads",
            "Upgrade evh.",
            file=file,
        )


def rows_to_bytes(rows: Iterable[object]) -> bytes:
    """Encode rows as JSON Lines, with each line in canonical JSON."""
    return b"".join([canonical_json(row) + b"\n" for row in rows])


def read_rows(project: Project, path: Path, sha256: str) -> list[Any]:
    """Read the rows that `rows_to_bytes` wrote. The hash is checked instead of their shape."""
    data = read_bytes(project, path, sha256)
    rows: list[Any] = from_json(b"[%s]" % data.rstrip(b"\n").replace(b"\n", b","))
    return rows


def entries_of(folder: Path, pattern: str = "*") -> list[Path]:
    """Return a folder's matching entries by name, without dot files. A missing folder has none."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
