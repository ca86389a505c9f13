"""Checks which names and ids are allowed, and maps each one to a safe file name."""

from __future__ import annotations

import hashlib
import re

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_ID_LENGTH

_NAME = re.compile(r"\w[\w.:@+=-]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_PLAIN = re.compile(r"[a-z0-9]([a-z0-9_.-]{0,98}[a-z0-9_-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def check_name(name: str, kind: str) -> str:
    """Return `name` if it can name a dataset, capture, label set or reference, or else raise.

    Such a name must be easy to type on a command line.
    """
    if len(name) > MAX_ID_LENGTH or not _NAME.fullmatch(name):
        raise EvhError(
            f"{name[:MAX_ID_LENGTH]!r} cannot name a {kind}",
            f"Use up to {MAX_ID_LENGTH} letters, digits and `_ . - : @ + =`, "
            "starting with a letter or digit.",
        )
    return name


def id_fault(text: str) -> str | None:
    """Return why `text` cannot be an item's id or an imported arm's name, or None if it can."""
    if not text.strip():
        return "is empty"
    if len(text) > MAX_ID_LENGTH:
        return f"is longer than {MAX_ID_LENGTH} characters"
    if _CONTROL.search(text):
        return "holds a line break or another control character"
    return None


def file_name(text: str) -> str:
    """Return a unique lower-case ASCII file name for an id, safe on every system and host.

    An id that is already such a name keeps it. Any other gets a readable stem and a hash, joined by
    `~`, which a plain name cannot hold. Stored paths depend on this mapping, so it must never
    change.
    """
    if _PLAIN.fullmatch(text) and not _WINDOWS_DEVICE.fullmatch(text):
        return text
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", text).lower()[:60].strip("-_") or "x"
    return f"{stem}~{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:16]}"
