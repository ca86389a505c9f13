"""Parse OTLP JSON: find an export's spans, and decode their ids, times and attributes."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

RESOURCE_LISTS = ("resourceSpans", "batches")
OTHER_SIGNALS = ("resourceLogs", "resourceMetrics")
_BASE64_ID = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)
_HEX = re.compile(r"[0-9A-Fa-f]+")
# Valid times run from 1973 to the 64-bit limit. A time in a coarser unit falls below this range.
_NANOSECONDS = range(10**17, 2**63)


def spans_in(export: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each span of an export, undecoded, as `(resource attributes, span)`."""
    # The query APIs of Tempo and Jaeger wrap an export.
    export = export.get("trace") or export.get("result") or export
    if export and not export.keys() & RESOURCE_LISTS:
        raise KeyError(RESOURCE_LISTS[0])
    for batch in export.get("resourceSpans") or export.get("batches") or ():
        resource = attributes_of(batch.get("resource") or {})
        for scope in batch.get("scopeSpans") or batch.get("instrumentationLibrarySpans") or ():
            for span in scope.get("spans") or ():
                yield resource, span


def id_of(written: str) -> str:
    """Return a trace or span id in lower-case hex.

    OTLP asks for hex, but Protobuf's own JSON encoding writes Base64.
    """
    if _HEX.fullmatch(written):
        return written.lower()
    if _BASE64_ID.fullmatch(written):
        return b64decode(written, altchars=b"-_").hex()
    if not (written and written.isascii()):
        raise ValueError("an id is neither hex nor Base64")
    return written


def parent_of(span: dict[str, Any]) -> str | None:
    parent = span.get("parentSpanId") and id_of(span["parentSpanId"])
    return parent if parent and parent.strip("0") else None


def nanoseconds(written: Any) -> int:
    if (time := int(written)) not in _NANOSECONDS:
        raise ValueError("a span's time is not in nanoseconds since 1970")
    return time


def has_failed(span: dict[str, Any]) -> bool:
    return (span.get("status") or {}).get("code") in (2, "2", "STATUS_CODE_ERROR")


def attributes_of(holder: dict[str, Any], key: str = "attributes") -> dict[str, Any]:
    return {one["key"]: _plain(one.get("value") or {}) for one in holder.get(key) or ()}


def _plain(value: dict[str, Any]) -> Any:
    for kind, held in value.items():
        if held is None:
            continue
        if kind == "arrayValue":
            return [_plain(one) for one in held.get("values") or ()]
        if kind == "kvlistValue":
            return attributes_of(held, "values")
        return int(held) if kind == "intValue" else held
    return None
