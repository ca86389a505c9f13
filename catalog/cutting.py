"""Shorten a value to a size in bytes, so that it keeps its type and says that it was cut."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_json as encode

from evaluation_harness.text.graphemes import grapheme_start
from evaluation_harness.text.nested import map_strings

# Strings up to this size are never cut inside a list or an object: they may be roles or ids.
_SHORT_BYTES = 200
# A container with less than this for each member loses its last members instead.
_MEMBER_BYTES = 1000


def preview(text: str, most_bytes: int) -> str:
    """Return the text for a table's cell: whole if its UTF-8 fits, or else its start and `…`."""
    if len(text) * (1 if text.isascii() else 4) <= most_bytes:
        return text
    start = text[: most_bytes + 1].encode()
    if len(start) <= most_bytes:
        return text
    end = len(start[: max(most_bytes - len("…".encode()), 0)].decode(errors="ignore"))
    return f"{text[: grapheme_start(text, end)]}…"


def cut_past(value: Any, longest_text: int) -> Any:
    """Cut a value to the project's `longest_text`, counting a text's own bytes, not its escapes."""
    if isinstance(value, str) and len(value.encode()) <= longest_text:
        return value
    return cut_value(value, longest_text)


def cut_value(value: Any, most_bytes: int) -> Any:
    """Return the same object if its JSON fits, or else a value of the same type that does.

    The longest strings are shortened first. If that is not enough, lists and objects lose their
    last members. Each cut leaves a marker, so nothing comes out smaller than a marker.
    """
    size = _size(value)
    if size <= most_bytes or not isinstance(value, str | list | dict):
        return value
    if isinstance(value, str):
        return _cut_text(value, most_bytes)
    if (share := _share_of(list(map(_size, _strings(value))), size - most_bytes)) >= _SHORT_BYTES:
        return _with_strings_cut(value, share)
    members = list(value.values()) if isinstance(value, dict) else value
    share = _share_of(list(map(_size, members)), size - most_bytes)
    if share < _MEMBER_BYTES or _is_transcript(value):
        return _first_members(value, most_bytes)
    members = [cut_value(member, share) for member in members]
    return dict(zip(value, members, strict=True)) if isinstance(value, dict) else members


def fair_share(sizes: Sequence[int], room: int) -> int:
    """Return the largest cap on each of these sizes that keeps their sum within `room`."""
    for at, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - at)):
            return share
        room -= size
    return max(sizes, default=0)


def _share_of(sizes: Sequence[int], excess: int) -> int:
    return fair_share(sizes, sum(sizes) - excess)


def _size(value: object) -> int:
    return len(encode(value))


def _marker(number: int, what: str) -> str:
    return f"… [cut: {number:,} {what} in all]"


def _cut_text(text: str, most_bytes: int) -> str:
    marker = _marker(len(text), "characters")
    ends = range(1, min(len(text), most_bytes))
    end = bisect_right(ends, most_bytes, key=lambda end: _size(text[:end] + marker))
    return text[: grapheme_start(text, end)] + marker


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _with_strings_cut(value: Any, most_bytes: int) -> Any:
    return map_strings(value, lambda text: cut_value(text, most_bytes))


def _is_transcript(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value)


def _first_members(value: list[Any] | dict[str, Any], most_bytes: int) -> Any:
    """Return as many members as fit, then a marker. A transcript keeps only whole messages."""
    is_object, is_transcript = isinstance(value, dict), _is_transcript(value)
    marker = _marker(len(value), "messages" if is_transcript else "members")
    last: Any = {"role": "system", "content": marker} if is_transcript else marker
    room = most_bytes - _size({"…": last} if is_object else [last])
    longest = max(most_bytes // 16, _SHORT_BYTES)
    kept: dict[Any, Any] = {}
    for key, whole in value.items() if isinstance(value, dict) else enumerate(value):
        room -= len(",") + (_size(key) + len(":") if is_object else 0)
        member = _with_strings_cut(whole, longest)
        if _size(member) > room >= _SHORT_BYTES and not is_transcript:
            member = cut_value(whole, room)
        if (room := room - _size(member)) < 0:
            break
        kept[key] = member
    if len(kept) < len(value):
        kept["…"] = last
    return kept if is_object else list(kept.values())
