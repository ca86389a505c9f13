"""The files and pages that the catalog's modules yield, one at a time, for `build.py` to write."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

from pydantic_core import to_json as encode

from evaluation_harness.views.serial import to_json


class File(NamedTuple):
    path: str
    data: bytes


@dataclass(frozen=True)
class Page:
    """A page yet to be rendered. Each field of a subclass is a variable of its template."""

    template: ClassVar[str] = ""
    """The template's name. By default, it is the same as the page's path."""
    path: str


Files: TypeAlias = Iterator[File | Page]


def json_file(path: str, view: object) -> File:
    return File(path, encode(to_json(view)) + b"\n")


def script_file(path: str, data: object) -> File:
    """Return data as a script, which a page can load by a script tag even when opened from disk."""
    text = encode(data).replace(b"<", b"\\u003c")
    return File(path, b"document.currentScript.data = %s;\n" % text)
