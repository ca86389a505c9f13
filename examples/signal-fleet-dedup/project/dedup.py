"""The fleet's de-duplication: pure functions that tell whether two signals have one cause."""

import re
from collections.abc import Mapping

_VARYING = [
    (re.compile(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), "<uuid>"),
    (re.compile(r"\b\d{1,3}(\.\d{1,3}){3}\b"), "<address>"),
    # An HTTP status tells causes apart. Other numbers do not.
    (re.compile(r"(?<!http )\b\d+\b"), "<n>"),
]


def fingerprint(message: str) -> str:
    text = " ".join(message.lower().split())
    for pattern, placeholder in _VARYING:
        text = pattern.sub(placeholder, text)
    return text


def relation(pair: Mapping[str, str]) -> str:
    return "duplicate" if fingerprint(pair["first"]) == fingerprint(pair["second"]) else "new"
