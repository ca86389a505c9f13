"""Format users' values in full as an indented outline for the terminal.

Values are escaped and set off so that none can be mistaken for one of the outline's labels.
"""

from __future__ import annotations

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import click
from pydantic_core import from_json

from evaluation_harness.cli.terminal import printable

Lines = Iterator[str]

_INDENT = "  "
_GUTTER = "│ "
_WIDEST = 100
_NARROWEST = 30


def heading(text: str, **style: Any) -> str:
    return click.style(one_line(text), bold=True, **style)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def labelled(label: str, value: object, depth: int, **style: Any) -> Lines:
    """Yield a label with its value beside it, or below it if the value does not fit.

    Below the label, a list or object takes a line for each member, and text forms a block.
    """
    indent, label = _INDENT * depth, one_line(label)
    start = indent + (click.style(label, **style) if style else label)
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    if "\n" not in text and len(indent) + len(label) + len(text) < _width():
        yield f"{start} {printable(text)}"
        return
    yield start
    if isinstance(value, dict) and value:
        yield from members(value.items(), depth + 1)
    elif isinstance(value, list) and value:
        yield from members(enumerate(value, 1), depth + 1)
    else:
        yield from _block(text, indent + _INDENT)


def members(pairs: Iterable[tuple[object, object]], depth: int) -> Lines:
    for key, value in pairs:
        yield from labelled(f"{key}:", value, depth)


def parsed(text: object) -> object:
    """Parse JSON text into an object or list, unless that would change a digit or a key."""
    if not isinstance(text, str) or not text.lstrip().startswith(("{", "[")):
        return text
    try:
        value = from_json(text)
    except ValueError:
        return text
    again = ("".join(json.dumps(value, ensure_ascii=way).split()) for way in (True, False))
    return value if "".join(text.split()) in again else text


def _width() -> int:
    return min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _WIDEST


def _block(text: str, indent: str) -> Lines:
    """Yield text as an indented block. Lines wrap on a terminal, and stay whole in a pipe.

    Whole lines can be searched, as with grep.
    """
    gutter = indent + click.style(_GUTTER, dim=True)
    room = max(_width() - len(indent + _GUTTER), _NARROWEST) if sys.stdout.isatty() else None
    for line in printable(text.replace("\r\n", "\n")).split("\n"):
        wrapped = textwrap.wrap(line, room, break_on_hyphens=False) if room else []
        yield from (gutter + part for part in wrapped or [line])
