"""Reads a manifest of URLs and fetches them as items, each pinned by the hash of its bytes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from pydantic import JsonValue

from evaluation_harness.datasets.directory import input_of, read_file
from evaluation_harness.datasets.items import Item, check_ids
from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_RECORD_BYTES
from evaluation_harness.store.hashing import PREFIX, digest, digest_bytes, short
from evaluation_harness.store.project import Project
from evaluation_harness.tables.cells import as_text
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.tables.parquet_files import is_parquet
from evaluation_harness.tables.reading import is_workbook, open_table
from evaluation_harness.tables.text import text_lines
from evaluation_harness.web.client import Client

_AT_ONCE = 8
_LONGEST_STEM = 150
_HASH = r"(?:sha256[:=])?(?P<hash>[0-9a-f]{64})"
_URL = r"(?P<url>(?:https?|file):\S+?)"
_LINES = [
    re.compile(form, re.IGNORECASE)
    for form in (rf"{_URL}[\s,;#]+{_HASH}", rf"{_HASH}[\s,;*]+{_URL}", rf"{_URL}(?P<hash>)")
]


@dataclass(frozen=True)
class Pin:
    """One entry of a manifest: an item's URL, and the hash that its bytes must have."""

    url: str
    sha256: str | None
    """The pinned hash. If the manifest gave none, it is None until the first fetch."""
    id: str = ""
    fields: dict[str, JsonValue] = field(default_factory=dict)
    file: str = ""
    line: int | None = None
    marks: DecimalMarks | None = None

    @property
    def name(self) -> str:
        return unquote(urlsplit(self.url).path.rstrip("/").rpartition("/")[2])

    def error(self, problem: str, remedy: str, detail: str = "") -> EvhError:
        quoted = "\n".join(filter(None, [self.url.partition("?")[0][:300], detail]))
        return EvhError(problem, remedy, file=self.file, line=self.line, detail=quoted)


def read_manifest(project: Project, path: Path, reading: Reading) -> list[Pin]:
    """Read a list or a table of URLs as pins, and give each one an item id."""
    listed = _from_lines if _is_plain_list(path, reading) else _from_table
    pins = [_checked(project, pin) for pin in listed(path, reading)]
    if not pins:
        raise EvhError("this lists no URL", "Write one on each line.", file=str(path))
    names = Counter(pin.name for pin in pins if not pin.id)
    pins = [replace(pin, id=pin.id or _id_from_url(pin, names[pin.name] > 1)) for pin in pins]
    check_ids([Item(pin.id, None, file=pin.file, line=pin.line) for pin in pins])
    return pins


def fetch_items(project: Project, pins: Sequence[Pin]) -> list[Item]:
    """Fetch each pin's URL as an item. Raise if the bytes do not match the pinned hash."""
    client = Client(connections=_AT_ONCE)
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(lambda pin: _fetch(project, client, pin), pins))
    finally:
        pool.shutdown(cancel_futures=True)


def _fetch(project: Project, client: Client, pin: Pin) -> Item:
    try:
        if pin.url.startswith("file:"):
            data = read_file(_local_path(project, pin.url))
        else:
            data = client.request("GET", pin.url, max_bytes=MAX_RECORD_BYTES).body
        sha256 = digest_bytes(data)
        if pin.sha256 not in (None, sha256):
            raise EvhError(
                "what this URL gives does not match its pinned sha256 hash",
                "The file has changed, or the pin is wrong. Put the pinned file back; "
                "or, if the change is meant, make a new dataset with the new hash.",
                detail=f"pinned {pin.sha256}\nfound  {sha256}",
            )
        body = input_of(pin.name, data)
    except EvhError as error:
        raise pin.error(error.problem, error.remedy, error.detail) from None
    item = Item(pin.id, body, pin.fields, {"url": pin.url, "url_sha256": sha256})
    return replace(item, file=pin.file, line=pin.line, marks=pin.marks)


def _written_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    with closing(text_lines(path, str(path), reading.get("encoding"))) as lines:
        for number, line in lines:
            if text := re.sub(r"(^|\s)#.*", "", line.strip()).strip():
                yield number, text


def _is_plain_list(path: Path, reading: Reading) -> bool:
    if is_workbook(path) or is_parquet(path):
        return False
    _, first = next(_written_lines(path, reading), (0, ""))
    return bool(re.match(r"(\S+[\s,;*]+)?(https?|file):", first, re.IGNORECASE))


def _from_lines(path: Path, reading: Reading) -> Iterator[Pin]:
    for number, text in _written_lines(path, reading):
        found = next(filter(None, (form.fullmatch(text) for form in _LINES)), None)
        if not found:
            raise EvhError(
                "this line is not a URL with its SHA-256",
                "Write an https:, http: or file: URL, a space, and 64 hex digits.",
                file=str(path),
                line=number,
            )
        yield Pin(found["url"], found["hash"], file=str(path), line=number)


def _from_table(path: Path, reading: Reading) -> Iterator[Pin]:
    with open_table(
        path, required=["url"], optional=["sha256", "id"], texts=["id"], **reading
    ) as table:
        for line, row in table:
            url, sha256, item = (as_text(row.pop(n, "")).strip() for n in ("url", "sha256", "id"))
            yield Pin(url, sha256, item, row, table.file, line, table.marks)


def _checked(project: Project, pin: Pin) -> Pin:
    """Validate a pin and return it as it is stored, with no password and no absolute path."""
    found = re.fullmatch(_HASH, (pin.sha256 or "").lower())
    if pin.sha256 and not found:
        raise pin.error("this is not a SHA-256 hash", "Write its 64 hex digits.")
    pin = replace(pin, sha256=PREFIX + found["hash"] if found else None)
    if re.match(r"\w+://[^/]*@", pin.url):
        problem = "this URL holds a user name or password, and URLs are stored"
        remedy = "Download the files yourself, and use --source-dir."
        raise EvhError(problem, remedy, file=pin.file, line=pin.line)
    try:
        scheme = urlsplit(pin.url).scheme
    except ValueError:
        scheme = ""
    if scheme not in ("https", "http", "file") or "\0" in unquote(pin.url):
        raise pin.error("this is not an https:, http: or file: URL", "Correct it.")
    if scheme != "file":
        return pin
    path = _local_path(project, pin.url).resolve()
    # Otherwise a manifest from elsewhere could copy any private file into the dataset.
    if pin.sha256 is None and not path.is_relative_to(project.root):
        raise pin.error("a file outside the project is read only by its pin", "Add its SHA-256.")
    return replace(pin, url=f"file:{quote(project.relative(path))}")


def _local_path(project: Project, url: str) -> Path:
    return project.root / url2pathname(urlsplit(url).path)


def _id_from_url(pin: Pin, is_shared: bool) -> str:
    stem = pin.name[:_LONGEST_STEM]
    if stem and stem == pin.name and not is_shared:
        return stem
    return f"{stem or 'url'}-{short(digest(pin.url), 8)}"
