"""What the catalog's modules yield, one at a time, for `build.py` to write."""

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
    """By default, the one that is named as the page is."""
    path: str


Files: TypeAlias = Iterator[File | Page]


def json_file(path: str, view: object) -> File:
    return File(path, encode(to_json(view)) + b"\n")


def script_file(path: str, data: object) -> File:
    """Data that a page loads with a script tag, which works from disk too."""
    text = encode(data).replace(b"<", b"\\u003c")
    return File(path, b"document.currentScript.data = %s;\n" % text)
