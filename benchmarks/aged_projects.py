"""Synthetic projects with a long history: many dataset versions, many runs, or many days of use."""

import json
from pathlib import Path

import projects
from harness import in_process
from projects import TEXT, write

LABELLED = "--table items.csv --input text --label label"
RULES = "description: Synthetic outcomes.\nrules:\n"
N_LABELS = 20


def datasets(folder: Path, n: int, n_items: int, *, chained: bool, growth: int = 0) -> Path:
    """`n` datasets. The first has `n_items`, and each later one has `growth` more.

    In a chain, each is a version of the one before. It adds its new items, or else replaces one.
    Otherwise no two datasets share an item.
    """
    projects.empty(folder)
    for number in range(n):
        size = n_items + number * growth
        rows, parent = range(size), ""
        if chained and number:
            rows = range(size - growth, size) if growth else [number * 37 % size]
            parent = f"--from d{number - 1}"
        lines = (f"i{k},{TEXT.format(k)} in batch {number},label-{k % N_LABELS}\n" for k in rows)
        write(folder / "items.csv", "id,text,label\n" + "".join(lines))
        in_process(folder, f"dataset-create --dataset-id d{number} {LABELLED} {parent}")
    return folder


def runs(folder: Path, n_runs: int, n_arms: int = 5, n_items: int = 50) -> Path:
    """A goal whose arms were edited and run again until it has `n_runs`. The last are current."""
    projects.runnable(folder, n_items, n_arms)
    for edit in range(n_runs // n_arms):
        for arm in range(n_arms):
            _edit_arm(folder, arm, edit)
        in_process(folder, "run --goal g")
    return folder


def days(folder: Path, n_days: int, n_arms: int = 3) -> Path:
    """A project that was used on each of `n_days`. See `a_days_work`."""
    projects.empty(folder)
    write(folder / "system.py", projects.SYSTEM)
    rules = (f"  - {{when: {{team: t{n}}}, label: label-{n}}}\n" for n in range(N_LABELS))
    write(folder / "data/rules/teams.yaml", RULES + "".join(rules))
    for arm in range(n_arms):
        _edit_arm(folder, arm, 0)
    for day in range(n_days):
        if day % 7 == 0:
            _edit_arm(folder, day // 7 % n_arms, day)
        in_process(folder, *a_days_work(folder, day))
    return folder


def a_days_work(folder: Path, day: int, n_records: int = 5) -> list[str]:
    """Write the day's export and point the goal at the day's dataset. Return the commands to run.

    They continue yesterday's capture, make the next version of the dataset, label it and run it.
    """
    records = (
        {
            "id": f"r{n}",
            "body": TEXT.format(n),
            "created_at": 1_735_689_600 + day * 86_400 + n % n_records,
            "outcome": {"team": f"t{n % N_LABELS}"},
        }
        for n in range(day * n_records, (day + 1) * n_records)
    )
    write(folder / "export.jsonl", "".join(json.dumps(one) + "\n" for one in records))
    goal = projects.GOAL.replace("dataset: d", f"dataset: d{day}") % "type: exact_match"
    write(folder / "data/goals/g.yaml", goal)
    continuing = f"--since-capture c{day - 1}" if day else ""
    own, parent = f"--dataset-id d{day}", f"--from d{day - 1}" if day else ""
    return [
        f'capture --importer jsonl --query {{"path":"export.jsonl"}} --capture c{day} {continuing}',
        f"dataset-from-capture c{day} {own} {parent}",
        f"label-from-capture {own} --capture c{day} --map data/rules/teams.yaml --set outcomes",
        f"reference-promote {own} --labels outcomes --tier gold --by benchmark --reason synthetic",
        "run --goal g",
    ]


def _edit_arm(folder: Path, arm: int, edit: int) -> None:
    params = f"{{wrong_every: {10 + arm + edit}}}"
    text = f"system: {{callable: 'system.py:answer'}}\nparams: {params}\n"
    write(folder / f"data/arms/arm-{arm}.yaml", text)
