"""Edit the names under a top-level key of a YAML file, leaving every other byte as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from evaluation_harness.errors import EvhError

_NEEDS_NO_QUOTES = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[^\W\d][\w.@+=*/-]*")
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_COMMA_AFTER = re.compile(r"(?:\s|#.*)*?(,[ \t]*)")
_COMMA_BEFORE = re.compile(r",[ \t]*\Z")
_LINE_END = re.compile(r"\r?\n|\Z")


@dataclass(frozen=True)
class _Value:
    """A key and its value as YAML parser events, which give their positions in the text."""

    key: Any
    entries: list[Any]
    """The event of each name: those in the list, or the value itself if it is not a list."""
    is_list: bool
    is_flow: bool
    """Whether commas separate the entries or, for a single name, the keys around it."""


def with_names_replaced(
    data: bytes, file: str, key: str, replace: Mapping[str, Sequence[str]]
) -> bytes:
    """Return the file's bytes with each name under `key` replaced as `replace` says.

    A name may be replaced by any number of names. A key that holds one name, and not a list, is
    removed if it is left with none.
    """
    before = yaml.load(data, yaml.CBaseLoader)
    if key not in before:
        raise _too_intricate(file, key)
    names = before[key] if isinstance(before[key], list) else [before[key]]
    replacements = [list(replace.get(name, [name])) for name in names]
    after = [name for new in replacements for name in new]
    wanted = {**before, key: after if isinstance(before[key], list) else "".join(after)}
    if not wanted[key] and not isinstance(before[key], list):
        del wanted[key]
    try:
        text = data.decode()
        # From the end, so that the places of the earlier entries stay as they are.
        for at in reversed(range(len(names))):
            if replacements[at] != [names[at]]:
                text = _edited(text, _find(text, key), at, replacements[at])
        if yaml.load(text, yaml.CBaseLoader) == wanted:
            return text.encode()
    except (yaml.YAMLError, ValueError, LookupError):
        pass
    raise _too_intricate(file, key)


def _too_intricate(file: str, key: str) -> EvhError:
    return EvhError(
        f"`{key}` is written in a way that evh cannot change safely, so nothing was done",
        "Write it out in plain UTF-8, without an anchor that another key shares, and try again.",
        file=file,
    )


def _find(text: str, key: str) -> _Value:
    # This parser counts places in characters, and unlike libyaml it takes no tab as a space.
    events = list(yaml.parse(text.replace("\t", " "), yaml.BaseLoader))
    depth, n_nodes, is_flow = 0, 0, False
    for at, event in enumerate(events):
        if depth == 1 and isinstance(event, yaml.NodeEvent):
            if n_nodes % 2 == 0 and getattr(event, "value", None) == key:
                value, *rest = events[at + 1 :]
                if not isinstance(value, yaml.SequenceStartEvent):
                    return _Value(event, [value], False, is_flow)
                end = [isinstance(one, yaml.SequenceEndEvent) for one in rest].index(True)
                return _Value(event, rest[:end], True, bool(value.flow_style))
            n_nodes += 1
        if isinstance(event, yaml.CollectionStartEvent):
            is_flow, depth = is_flow if depth else bool(event.flow_style), depth + 1
        depth -= isinstance(event, yaml.CollectionEndEvent)
    raise LookupError(key)


def _edited(text: str, value: _Value, at: int, names: Sequence[str]) -> str:
    entry = value.entries[at]
    start, style = entry.start_mark.index, getattr(entry, "style", None)
    end = len(text[: entry.end_mark.index].rstrip())
    if not names:
        return _without(text, value, start, end)
    first, *more = (_spelt(name, style) for name in names)
    line_end = _end_of_line(text, end)
    if value.is_flow:
        text = text[:end] + "".join(f", {name}" for name in more) + text[end:]
    elif more:
        newline = "\r\n" if "\r\n" in text else "\n"
        dash = text[_start_of_line(text, start) : start]
        text = text[:line_end] + "".join(newline + dash + name for name in more) + text[line_end:]
    properties = _ANCHOR_AND_TAG.match(text, start)
    return text[: properties.end() if properties else start] + first + text[end:]


def _without(text: str, value: _Value, start: int, end: int) -> str:
    if not value.is_list:
        start = value.key.start_mark.index
    elif not value.is_flow:
        start = text.rindex("-", 0, start)
    if value.is_flow and (comma := _COMMA_AFTER.match(text, end)):
        text = text[: comma.start(1)] + text[comma.end(1) :]
    elif value.is_flow and (comma := _COMMA_BEFORE.search(text, 0, start)):
        start = comma.start()
    line_start, line_end = _start_of_line(text, start), _end_of_line(text, end)
    before, after = text[line_start:start], text[end:line_end]
    if (before + after).strip():
        # A comment stays, though what it stood beside is gone.
        text = text[:start] + (after if before.strip() else after.lstrip()) + text[line_end:]
    else:
        text = text[:line_start] + text[line_end:].removeprefix("\r").removeprefix("\n")
    if value.is_list and not value.is_flow and len(value.entries) == 1:
        colon = text.index(":", value.key.end_mark.index) + 1
        text = f"{text[:colon]} []{text[colon:]}"
    return text


def _spelt(name: str, style: str | None) -> str:
    if style == "'":
        return "'{}'".format(name.replace("'", "''"))
    is_plain = style != '"' and _NEEDS_NO_QUOTES.fullmatch(name)
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _start_of_line(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1 or int(text.startswith("\ufeff"))


def _end_of_line(text: str, at: int) -> int:
    return next(_LINE_END.finditer(text, at)).start()
