"""Two classifiers that need no library: the bar that a trained model has to clear."""

import csv
import re
from collections import Counter
from pathlib import Path


def read_examples(train: str) -> tuple[list[str], list[str]]:
    """The texts of a Banking77 file, and their intents."""
    with Path(train).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["category"] for row in rows]


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


def find_commonest(train: str) -> str:
    _, intents = read_examples(train)
    return Counter(intents).most_common(1)[0][0]


def majority(text: str, state: str, **_: object) -> str:
    return state


def find_keywords(train: str) -> dict[str, set[str]]:
    """The words in each intent's name, commonest intent first."""
    _, intents = read_examples(train)
    return {intent: words_of(intent) for intent, _ in Counter(intents).most_common()}


def keywords(text: str, state: dict[str, set[str]], **_: object) -> str:
    """The intent whose name shares the most words with the text; of equals, the commonest."""
    words = words_of(text)
    return max(state, key=lambda intent: len(words & state[intent]))
