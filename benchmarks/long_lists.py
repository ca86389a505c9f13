"""A synthetic project whose lists are long: datasets, captures, arms, runs and goals."""

import json
from pathlib import Path

from harness import in_process

N_TAGS = 14


def name(kind: str, number: int) -> str:
    return f"synthetic-customer-support-{kind}-for-the-northern-region-v{number}"


def build(folder: Path, n: int, n_goals: int | None = None) -> Path:
    """`n` of each. The commands run in this process, since a process for each would take long.

    The captures are chains of 40. The first datasets are versions of one parent, each from its own
    capture, and the others come from a table.
    """
    (folder / "data/goals").mkdir(parents=True)
    (folder / "data/project.yaml").write_text("egress: [raw_inputs, raw_outputs, system_config]\n")

    def evh(*words: str) -> None:
        in_process(folder, words)

    def tags(number: int) -> list[str]:
        pairs = [f"team=team-{number % 7}", f"batch={number}", *["rare=yes"] * (number == n - 1)]
        pairs += [f"aspect-{k}=synthetic-value-{number % (k + 2)}" for k in range(N_TAGS - 2)]
        return [word for pair in pairs for word in ("--tag", pair)]

    for number in range(n):
        record = {"id": f"r{number}", "body": f"record {number}", "created_at": "2025-01-01"}
        (folder / "export.jsonl").write_text(json.dumps(record) + "\n")
        follows = ["--since-capture", name("capture", number - 1)] * bool(number % 40)
        query = ["--query", json.dumps({"path": "export.jsonl"})]
        evh(
            "capture", "--importer", "jsonl", "--capture", name("capture", number), *query, *follows
        )
    for number in range(n):
        own = ["--dataset-id", name("dataset", number), *tags(number)]
        if 0 < number < 40:
            evh("dataset-from-capture", name("capture", number), "--from", name("dataset", 0), *own)
            continue
        rows = "".join(f"i{k},question {number} {k},yes\n" for k in range(2 + number % 9))
        (folder / "items.csv").write_text("id,text,label\n" + rows)
        evh("dataset-create", "--table", "items.csv", "--input", "text", "--label", "label", *own)
    rows = "".join(f"{name('arm', a)},i{k},{(a + k) % 2}\n" for a in range(n) for k in range(2))
    (folder / "results.csv").write_text("system,item,score\n" + rows)
    evh("import-run", "results.csv", "--dataset-id", name("dataset", 0))
    for number in range(n if n_goals is None else n_goals):
        goal = {
            "title": f"Which synthetic system should answer the customers of region {number}?",
            "dataset": name("dataset", 0),
            "arms": list(dict.fromkeys([name("arm", 0), name("arm", number)])),
            "baseline": name("arm", 0),
            "measures": {"score": {"type": "imported", "pass_fail": True}},
        }
        (folder / f"data/goals/{name('goal', number)}.yaml").write_text(json.dumps(goal))
    return folder
