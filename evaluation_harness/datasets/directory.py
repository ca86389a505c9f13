"""Reads items from files, one item for each file, whether it is in a folder or behind a URL."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from pydantic import JsonValue
from pydantic_core import from_json

from evaluation_harness.datasets.items import Item
from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_NESTING, MAX_RECORD_BYTES, MIB, is_too_deep
from evaluation_harness.store.hashing import canonical_json

_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


def read_directory(folder: Path) -> list[Item]:
    """Read every file below `folder`, except dot files, as an item whose id is its path there."""
    if not folder.is_dir():
        raise EvhError("there is no such folder", "Check the path.", file=str(folder))
    items = [_item(folder, path) for path in _files(folder)]
    if not items:
        raise EvhError("this folder holds no files", "Put one in for each item.", file=str(folder))
    return sorted(items, key=lambda item: item.id)


def read_file(path: Path) -> bytes:
    """Read a file up to just past the size limit, so that `input_of` can tell it is too large."""
    if not path.is_file():
        raise EvhError("there is no such file", "Check the path, or the link that it is.")
    with path.open("rb") as file:
        return file.read(MAX_RECORD_BYTES + 1)


def input_of(name: str, data: bytes) -> JsonValue:
    """Return a file's content as an input: the value of a `.json` file, or the text of another."""
    if len(data) > MAX_RECORD_BYTES:
        raise EvhError(f"an item is past the limit of {MAX_RECORD_BYTES // MIB} MiB", "Shorten it.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EvhError("an item is not UTF-8 text", "Save it as UTF-8, or leave it out.") from None
    # Git gives a text file other line ends on Windows, and the item must be the same there.
    body = _json(text) if name.lower().endswith(".json") and text else text.replace("\r\n", "\n")
    if body is None or (isinstance(body, str) and not body.strip()):
        raise EvhError("an item is empty", "Fill it in, or leave it out.")
    return body


def _json(text: str) -> JsonValue:
    try:
        value: JsonValue = from_json(text, allow_inf_nan=False)
        canonical_json(value)  # 1e999 parses, to infinity.
        if is_too_deep(value):
            raise ValueError(f"it is nested more than {MAX_NESTING} deep")
    except ValueError as error:
        raise EvhError(
            f"an item named .json is not valid JSON ({error})",
            "Mend it, or rename it to have it read as text.",
        ) from None
    return value


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        # os.walk would pass over a linked folder in silence; this way it is refused by name.
        linked = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in [*files, *linked] if not _is_clutter(name))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def _raise(error: OSError) -> NoReturn:
    raise error


def _item(folder: Path, path: Path) -> Item:
    # macOS stores accents as separate characters in file names.
    name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
    try:
        if path.is_dir() or not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise EvhError(
                "a symbolic link leads to a folder, or out of this one",
                "Replace the link with what it points to.",
            )
        return Item(name, input_of(name, read_file(path)), file=str(folder))
    except EvhError as error:
        # A file's name is an item's id, which a hidden dataset never shows.
        raise EvhError(error.problem, error.remedy, file=str(folder), detail=name) from None
