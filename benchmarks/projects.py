"""Synthetic projects and exports of any size."""

import json
import random
from pathlib import Path

from harness import evh, once

TEXT = "Message {} is about a card payment that has not shown up in my account since last week"
SYSTEM = """
def answer(text, wrong_every=10):
    number = int(text.split()[1])
    return f"label-{(number + (number % wrong_every == 0)) % 20}"
"""
WRITER = """
import random

WORDS = "the card payment was declined by your bank so please check that account again".split()

def answer(text, wrong_every, n_bytes):
    number = int(text.split()[1])
    start = f"{'Sorry' if number % wrong_every == 0 else 'Done'} {wrong_every}-{number}: "
    words = random.Random(start).choices(WORDS, k=n_bytes // 3)
    return (start + " ".join(words))[:n_bytes]
"""
GOAL = "dataset: d\nbaseline: arm-0\nmeasures:\n  ok: {%s}\n"


def empty(folder: Path) -> Path:
    write(folder / "data/project.yaml", "egress: [raw_inputs, raw_outputs]\n")
    return folder


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def runnable(folder: Path, n_items: int, n_arms: int = 1, system: str | None = None) -> Path:
    """Instant arms, or else one with this `system`, on a labelled dataset."""
    rows = (f"i{n},{TEXT.format(n)},label-{n % 20}\n" for n in range(n_items))
    write(empty(folder) / "items.csv", "id,text,label\n" + "".join(rows))
    write(folder / "system.py", SYSTEM)
    for arm in range(n_arms):
        instant = f"{{callable: 'system.py:answer'}}\nparams: {{wrong_every: {10 + arm}}}"
        write(folder / f"data/arms/arm-{arm}.yaml", f"system: {system or instant}\n")
    write(folder / "data/goals/g.yaml", GOAL % "type: exact_match")
    once(evh(folder, "dataset-create --dataset-id d --table items.csv --input text --label label"))
    return folder


def writers(folder: Path, n_items: int, n_arms: int, n_bytes: int) -> Path:
    """Arms whose outputs have `n_bytes` each and all differ: a site stores equal data once."""
    runnable(folder, n_items, n_arms=0)
    write(folder / "system.py", WRITER)
    for arm in range(n_arms):
        params = f"{{wrong_every: {10 + arm}, n_bytes: {n_bytes}}}"
        write(
            folder / f"data/arms/arm-{arm}.yaml",
            f"system: {{callable: 'system.py:answer'}}\nparams: {params}\n",
        )
    write(folder / "data/goals/g.yaml", GOAL % "type: contains, value: Done")
    return folder


def results(folder: Path, n_items: int, n_arms: int, *, continuous: bool) -> Path:
    """A table of results to import, and its goal."""
    write(
        empty(folder) / "data/goals/g.yaml", GOAL % "type: imported, column: score, range: [0, 1]"
    )
    rng = random.Random(0)
    with (folder / "results.csv").open("w") as table:
        table.write("system,item,output,score\n")
        for arm in range(n_arms):
            for n in range(n_items):
                draw, skill = rng.random(), 0.5 + arm / n_arms / 3
                score = round(draw ** (1 / skill - 1), 6) if continuous else int(draw < skill)
                table.write(f"arm-{arm},i{n},label-{rng.randrange(20)},{score}\n")
    return folder


def crowded(folder: Path, n_items: int, n_arms: int, n_fields: int) -> Path:
    """Results to import, with long names, a policy, and fields of 100 values down to 2."""
    results(folder, n_items, n_arms, continuous=False)
    stem, table = "customer-support-triage-with-the-large-model", folder / "results.csv"
    table.write_text(table.read_text().replace("\narm-", f"\n{stem}-"))
    goal = folder / "data/goals/g.yaml"
    goal.write_text(goal.read_text().replace("arm-0", f"{stem}-0"))
    write(folder / "data/policies/p.yaml", "goal: g\nrules: [{id: r, metric: ok, min: 0.6}]\n")
    fields = {f"field-{n}": max(100 // n, 2) for n in range(1, n_fields + 1)}
    values = ((f"{stem}-{n % size}" for size in fields.values()) for n in range(n_items))
    rows = "".join(f"i{n},{TEXT.format(n)},{','.join(own)}\n" for n, own in enumerate(values))
    write(folder / "items.csv", f"id,text,{','.join(fields)}\n{rows}")
    public = " ".join(f"--public-field {name}" for name in fields)
    once(evh(folder, f"dataset-create --dataset-id d --table items.csv --input text {public}"))
    return folder


def traces(folder: Path, n_traces: int) -> Path:
    """Synthetic OTLP JSON: each trace is a root span and two model calls, on a line each."""
    with (empty(folder) / "traces.jsonl").open("w") as lines:
        for n in range(1, n_traces + 1):
            said = {
                "gen_ai.prompt.0.content": TEXT.format(n) * 10,
                "gen_ai.completion.0.content": "A",
            }
            call = [{"key": key, "value": {"stringValue": value}} for key, value in said.items()]
            for number in (2, 3, 1):
                start = (1_735_689_600 + n) * 10**9 + number
                span = {"traceId": f"{n:032x}", "spanId": f"{number:016x}", "name": "step"}
                span |= {"startTimeUnixNano": str(start), "endTimeUnixNano": str(start + 1)}
                if number > 1:
                    span |= {"parentSpanId": f"{1:016x}", "attributes": call}
                batch = {"scopeSpans": [{"spans": [span]}]}
                print(json.dumps({"resourceSpans": [batch]}), file=lines)
    return folder


def export(folder: Path, n_records: int) -> Path:
    with (empty(folder) / "export.jsonl").open("w") as lines:
        for n in range(n_records):
            record = {"id": f"r{n}", "body": TEXT.format(n), "created_at": "2025-01-01T00:00:00Z"}
            print(json.dumps(record | {"fields": {"channel": "web"}}), file=lines)
    return folder
