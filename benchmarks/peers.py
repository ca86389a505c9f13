"""The same items, system and exact match, as each peer wants them."""

import json
from pathlib import Path

from harness import Work, peer
from projects import SYSTEM, TEXT, write

_PYDANTIC = """
import json
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from system import answer

rows = map(json.loads, open("items.jsonl"))
cases = [
    Case(name=row["id"], inputs=row["input"]["text"], expected_output=row["expected"]["label"])
    for row in rows
]
dataset = Dataset(name="d", cases=cases, evaluators=[EqualsExpected()])
print(dataset.evaluate_sync(answer, max_concurrency=8, progress=False).averages().assertions)
"""
_OLOPROOF = """
version: 1
project: benchmark
dataset: items.jsonl
system: {name: s, version: "1", callable: "app:labelled", config: {}}
evaluators: [{type: exact_match, criterion: ok, field: label}]
"""
_APP = """
from system import answer

def labelled(case):
    return {"label": answer(case["text"])}
"""


def pydantic_evals(folder: Path, n_items: int) -> Work:
    _write_items(folder, n_items)
    write(folder / "main.py", _PYDANTIC)
    python = peer("pydantic-evals==2.82.0") / "python"
    return Work(folder, [[python, "main.py"]], check=lambda said: "0.9" in said)


def oloproof(folder: Path, n_items: int) -> Work:
    _write_items(folder, n_items)
    write(folder / "app.py", _APP)
    write(folder / "release.yaml", "version: 1\nrules: [{id: floor, metric: ok, min: 0.8}]\n")
    # It keeps keys in the user's home folder.
    program = ["env", f"HOME={folder}", peer("oloproof==0.1.0a20") / "oloproof"]
    # With a release.yaml beside it, `run` also gates. It notes its key in oloproof.yaml.
    fresh = {"oloproof.yaml": _OLOPROOF}
    return Work(folder, [[*program, "run"]], [".oloproof"], lambda said: "PASS" in said, fresh)


def _write_items(folder: Path, n_items: int) -> None:
    rows = (
        {"id": f"i{n}", "input": {"text": TEXT.format(n)}, "expected": {"label": f"label-{n % 20}"}}
        for n in range(n_items)
    )
    write(folder / "items.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    write(folder / "system.py", SYSTEM)
