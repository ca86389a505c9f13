"""Make a small search task of Banking77: find the known questions that have a new one's intent."""

import csv
import json
import random
import sys
from pathlib import Path

KNOWN_PER_INTENT = 10
NEW_PER_INTENT = 5


def sample(file: str, n: int) -> dict[str, list[str]]:
    """For each intent, the same random `n` of its questions every time."""
    texts: dict[str, list[str]] = {}
    with Path(file).open(newline="", encoding="utf-8") as lines:
        for row in csv.DictReader(lines):
            texts.setdefault(row["category"], []).append(row["text"].strip())
    draw = random.Random(0)
    return {intent: sorted(own, key=lambda _: draw.random())[:n] for intent, own in texts.items()}


def write(file: str, rows: list[dict[str, object]]) -> None:
    Path(file).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    print(f"Wrote {len(rows)} questions to {file}.")


def main() -> None:
    if not (Path("train.csv").is_file() and Path("test.csv").is_file()):
        sys.exit("Save Banking77's train.csv and test.csv in this folder first.")
    known = {
        intent: {f"{intent}.{n}": text for n, text in enumerate(texts, 1)}
        for intent, texts in sample("train.csv", KNOWN_PER_INTENT).items()
    }
    corpus: list[dict[str, object]] = [
        {"id": name, "text": text} for own in known.values() for name, text in own.items()
    ]
    questions = sample("test.csv", NEW_PER_INTENT)
    new = [(intent, text) for intent, texts in questions.items() for text in texts]
    write("corpus.jsonl", corpus)
    write(
        "queries.jsonl",
        [
            {"id": f"q{n}", "text": text, "intent": intent, "relevant": list(known[intent])}
            for n, (intent, text) in enumerate(new, 1)
        ],
    )


if __name__ == "__main__":
    main()
