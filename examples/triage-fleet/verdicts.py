"""Turn the simulated owner's verdicts into a table for `evh label-import`.

Usage: verdicts.py EXPORT DATASET TABLE

An issue's verdict labels the decision that raised it, and earlier ones on its fingerprint: those
missed the problem, if it was one. The owner's review covers most of the rest.
"""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaluation_harness import open_project

# For a real problem, filing and escalating were both right.
LABELS = {True: ("file", "escalate"), False: ("dismiss", "cleanup")}


def read(export: Path, name: str) -> list[dict[str, Any]]:
    with (export / f"{name}.jsonl").open() as lines:
        return list(map(json.loads, lines))


def verdicts(export: Path) -> Iterator[tuple[str, bool, str]]:
    """Each labelled decision, whether its problem was real, and where that was said."""
    issues = {issue["fingerprint"]: issue for issue in read(export, "issues")}
    for row in read(export, "ledger"):
        if (issue := issues.get(row["fingerprint"])) and row["at"] <= issue["opened_at"]:
            comment = issue["close_comment"]
            yield row["id"], "fixed" in comment.lower(), f"Issue {issue['number']}: {comment}"
    for row in read(export, "review"):
        yield row["decision"], row["verdict"] == "real", "From the review."


if __name__ == "__main__":
    items = {one["item"] for one in open_project().dataset_items(sys.argv[2])}
    with Path(sys.argv[3]).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["item", "label", "note"])
        for item, is_real, note in verdicts(Path(sys.argv[1])):
            table.writerows([item, label, note] for label in LABELS[is_real] if item in items)
