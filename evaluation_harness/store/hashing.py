"""Canonical JSON, and every hash that stored files depend on. Golden tests freeze all of it."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path

PREFIX = "sha256:"

_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
).encode


def canonical_json(value: object) -> bytes:
    """Encode a value as UTF-8 JSON with sorted keys and no spaces.

    Raises ValueError or TypeError for a value that JSON cannot hold.
    """
    return _encode(value).encode()


def digest_bytes(data: bytes) -> str:
    return PREFIX + hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    """Return the SHA-256 hash of a value's canonical JSON, with the `sha256:` prefix."""
    return digest_bytes(canonical_json(value))


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return PREFIX + hashlib.file_digest(file, "sha256").hexdigest()


def short(sha256: str, length: int = 16) -> str:
    """Return the first hex digits of a hash, without its prefix."""
    return sha256.removeprefix(PREFIX)[:length]


def sample_position(seed: int) -> Callable[[str], float]:
    """Return a function that maps a record's id into [0, 1), for sampling.

    A sample keeps the records that fall below its rate.
    """
    return _position(b"evh.sample", seed)


def sample_test(seed: int, rate: float) -> Callable[[str], bool]:
    """Return a function that says whether an id's `sample_position` is below `rate`.

    It compares the hash's bytes, which takes half the time of working out the position.
    """
    if rate >= 1:
        return lambda _key: True
    seeded = _seeded(b"evh.sample", seed)
    limit = (max(math.ceil(rate * 2**53), 0) << 11).to_bytes(8)

    def is_sampled(key: str) -> bool:
        state = seeded()
        state.update(key.encode())
        return state.digest() < limit

    return is_sampled


def split_position(seed: int) -> Callable[[str], float]:
    """Return a function that maps a key into [0, 1), for splitting a dataset.

    The keys that fall below the test share go to the test side.
    """
    return _position(b"evh.split", seed)


def draw_position(seed: int) -> Callable[[str], float]:
    """Return a function that maps a group's key into [0, 1), for drawing items to label.

    A draw takes the lowest first.
    """
    return _position(b"evh.draw", seed)


def _seeded(purpose: bytes, seed: int) -> Callable[[], hashlib.blake2b]:
    # The purposes are salted apart: otherwise equal seeds would put every sampled item in test.
    return hashlib.blake2b(f"{seed}:".encode(), digest_size=8, person=purpose).copy


def _position(purpose: bytes, seed: int) -> Callable[[str], float]:
    seeded = _seeded(purpose, seed)

    def position(key: str) -> float:
        state = seeded()
        state.update(key.encode())
        return (int.from_bytes(state.digest()) >> 11) / 2**53

    return position
