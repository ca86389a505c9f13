"""Recognise hidden text that was removed, by the hashes (traces) that were kept of it.

Stored files depend on how a text is hashed here, and on how `quoting` splits it into words.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import blake2b

from evaluation_harness.store.traces import Kind, Trace
from evaluation_harness.views.privacy.quoting import QUOTED_WORDS, windows_of

Hashes = dict[Kind, set[bytes]]

_HASH_BYTES = 8


def hash_of(*parts: object) -> bytes:
    return _hash("\0".join(map(str, parts)))


def hash_of_words(words: Iterable[str]) -> bytes:
    return _hash(" ".join(words))


def hashes_of_windows(words: Sequence[str], size: int = QUOTED_WORDS) -> Iterator[bytes]:
    return map(hash_of_words, windows_of(words, size))


def packed(hashes: Iterable[bytes]) -> str:
    """Return the hashes as one base64 string, the form in which a trace stores them."""
    return b64encode(b"".join(sorted(hashes))).decode()


def unpacked(text: str) -> set[bytes]:
    """Return the hashes in a string that `packed` made."""
    data = b64decode(text)
    return {data[at : at + _HASH_BYTES] for at in range(0, len(data), _HASH_BYTES)}


class Traces:
    """All of a project's traces, searched as one. Each kind of hash is unpacked on first use."""

    def __init__(self, traces: Sequence[Trace] = ()) -> None:
        self._traces = traces
        self.hashes = cache(self._unpack)
        self.sources = [source for trace in traces for source in trace.sources]
        self.arms = {arm for trace in traces for arm in trace.arms}
        self.goals = {goal for trace in traces for goal in trace.goals}
        self._lengths = {length for trace in traces for length in trace.lengths}
        self._starts = sorted({min(length, QUOTED_WORDS) for length in self._lengths})
        self._longest = max(self._lengths, default=0)

    def __bool__(self) -> bool:
        return bool(self._traces)

    def has(self, kind: Kind, *parts: object) -> bool:
        """Whether some trace holds the hash of these parts, under this kind."""
        return bool(known := self.hashes(kind)) and hash_of(*parts) in known

    def windows_in(self, words: Sequence[str], *kinds: Kind) -> list[bool]:
        """Return, for each window of `QUOTED_WORDS` words, whether a trace holds its hash."""
        found = [False] * max(len(words) - QUOTED_WORDS + 1, 0)
        for known in filter(None, map(self.hashes, kinds)) if found else ():
            pairs = zip(found, hashes_of_windows(words), strict=True)
            found = [was_found or window in known for was_found, window in pairs]
        return found

    def wholes_in(self, words: Sequence[str]) -> Iterator[Sequence[str]]:
        """Yield each traced text that these words contain in full."""
        starts, wholes = self.hashes("start"), self.hashes("whole")
        for size in self._starts:
            for at, start in enumerate(hashes_of_windows(words, size)):
                if start in wholes:
                    yield words[at : at + size]
                if start in starts:
                    yield from self._longer_wholes(words[at : at + self._longest])

    def _longer_wholes(self, words: Sequence[str]) -> Iterator[Sequence[str]]:
        state, wholes = blake2b(digest_size=_HASH_BYTES), self.hashes("whole")
        for length, word in enumerate(words, 1):
            state.update(_encoded(word))
            if length in self._lengths and state.digest() in wholes:
                yield words[:length]
            state.update(b" ")

    def _unpack(self, kind: Kind) -> set[bytes]:
        return set[bytes]().union(*(unpacked(one.hashes.get(kind, "")) for one in self._traces))


def _hash(text: str) -> bytes:
    return blake2b(_encoded(text), digest_size=_HASH_BYTES).digest()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
