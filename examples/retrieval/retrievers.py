"""Two retrievers that need no library. Both read a question's text, and never its id."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Document = dict[str, str]


class Index(NamedTuple):
    documents: list[Document]
    weights: dict[str, dict[int, float]]
    """For each term, its weight in each document that has it."""
    weigh_query: Callable[[str], dict[str, float]]


def words_of(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


def pieces_of(text: str) -> Counter[str]:
    """Runs of three to five letters, so that `arrived` is close to `arrival`."""
    words = [f" {word} " for word in words_of(text).elements()]
    return Counter(w[at : at + n] for w in words for n in (3, 4, 5) for at in range(len(w) - n + 1))


def read(corpus: str) -> list[Document]:
    return list(map(json.loads, Path(corpus).read_text(encoding="utf-8").splitlines()))


def index_bm25(corpus: str, k1: float, b: float, **_: object) -> Index:
    documents = read(corpus)
    counts = [words_of(one["text"]) for one in documents]
    n_with = Counter(word for own in counts for word in own)
    mean_length = sum(own.total() for own in counts) / len(counts)
    weights: dict[str, dict[int, float]] = defaultdict(dict)
    for at, own in enumerate(counts):
        damping = k1 * (1 - b + b * own.total() / mean_length)
        for word, n in own.items():
            rarity = math.log(1 + (len(counts) - n_with[word] + 0.5) / (n_with[word] + 0.5))
            weights[word][at] = rarity * n * (k1 + 1) / (n + damping)
    return Index(documents, weights, lambda text: dict(words_of(text)))


def index_pieces(corpus: str, **_: object) -> Index:
    """The cosine of TF-IDF vectors."""
    documents = read(corpus)
    n_with = Counter(piece for one in documents for piece in pieces_of(one["text"]))
    rarity = {piece: 1 + math.log((1 + len(documents)) / (1 + n)) for piece, n in n_with.items()}

    def vector(text: str) -> dict[str, float]:
        own = {piece: n * rarity[piece] for piece, n in pieces_of(text).items() if piece in rarity}
        length = math.hypot(*own.values())
        return {piece: weight / length for piece, weight in own.items()}

    weights: dict[str, dict[int, float]] = defaultdict(dict)
    for at, one in enumerate(documents):
        for piece, weight in vector(one["text"]).items():
            weights[piece][at] = weight
    return Index(documents, weights, vector)


def search(text: str, state: Index, top: int, **_: object) -> list[Document]:
    """The best documents that share a term with the text, each as `{id, text}`."""
    scores: dict[int, float] = defaultdict(float)
    for term, in_query in state.weigh_query(text).items():
        for at, weight in state.weights.get(term, {}).items():
            scores[at] += in_query * weight
    best = sorted(scores, key=lambda at: (-round(scores[at], 9), at))
    return [state.documents[at] for at in best[:top]]
