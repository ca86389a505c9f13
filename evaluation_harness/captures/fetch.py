"""Restore a capture's records from an archive, for projects that keep records out of git.

The manifest decides where each file is written. A path inside the archive never does.
"""

from __future__ import annotations

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from evaluation_harness import limits
from evaluation_harness.captures.records import RECORDS, parse_record
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import Capture, capture_folder
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import staging_folder, write_folder
from evaluation_harness.tables.text import check_unpacked_size
from evaluation_harness.text.phrasing import count, excerpt
from evaluation_harness.web.client import Client

_DAMAGED = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
)


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]


def fetch_records(project: Project, capture: Capture, address: str) -> None:
    """Unpack a capture's records from the zip or tar archive at a URL or path.

    Nothing is written unless the archive holds every record with the hash that the manifest gives.
    """
    target = capture_folder(project, capture.capture) / RECORDS
    wanted = {PurePosixPath(entry.path).name: entry for entry in capture.records}
    changed = set()
    with staging_folder(project) as downloads, write_folder(project, target) as folder:
        for name, data in _files(_archive(address, downloads), set(wanted)):
            if name in wanted and parse_record(data, wanted[name]) is None:
                changed.add(name)
            elif name in wanted:
                (folder / name).write_bytes(data)
                del wanted[name]
        if wanted:
            faults = [
                f"{entry.id}: {'its hash differs' if name in changed else 'missing'}"
                for name, entry in wanted.items()
            ]
            raise EvhError(
                f"the archive lacks {count(len(faults), 'record')} with the hash that "
                f"`{capture.capture}` has for it, so nothing was written",
                "Fetch an archive of this very capture's `records` folder.",
                detail=excerpt(faults),
            )


def _archive(address: str, downloads: Path) -> Path:
    if address.lower().startswith(("http:", "https:")):
        with (downloads / "archive").open("wb") as file:
            Client(timeout_s=3600).download(address, file, max_bytes=limits.MAX_UNPACKED_BYTES)
        return downloads / "archive"
    path = Path(url2pathname(urlsplit(address).path) if address.startswith("file:") else address)
    if not path.is_file():
        raise EvhError("there is no such file", "Give an archive's URL or path.", file=str(path))
    return path


def _files(archive: Path, names: set[str]) -> Iterator[tuple[str, bytes]]:
    unpacked = 0
    try:
        for member in _members(archive):
            unpacked += member.size + tarfile.BLOCKSIZE
            check_unpacked_size(unpacked, "the archive")
            name = PurePosixPath(member.name).name
            if name in names and (file := member.open()):
                with file:
                    yield name, file.read(limits.MAX_RECORD_BYTES + 1)
    except _DAMAGED:
        remedy = "Give a .zip, .tar or .tar.gz of the capture's `records` folder."
        raise EvhError("this is not a whole archive", remedy) from None


def _members(archive: Path) -> Iterator[_Member]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as packed:
            for info in packed.infolist():
                yield _Member(info.filename, info.file_size, partial(packed.open, info))
        return
    with tarfile.open(archive, "r|*") as tape:
        for entry in tape:
            # A link has no bytes of its own, and is never followed.
            name = entry.name if entry.isfile() else ""
            yield _Member(name, entry.size, partial(tape.extractfile, entry))
