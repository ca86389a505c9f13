"""What share of the calls does `run --race` make, replaying the scores of LLMBar and EVOUNA?

The data is read from EVH_TEST_DATA, or else ../shared/data.
docs/reference/benchmarks.md explains the table.
"""

import csv
import json
import os
import runpy
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import projects
from harness import evh, once
from replayed_race import ReplayedRace

from evaluation_harness import open_project
from evaluation_harness.store.goals import Decide

REPOSITORY = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("EVH_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
N_ORDERS = 200
HEADER = (
    "| Data | Arms × items | Calls | Share | Target | Leader | Other orders: least, median, most "
    "| Within the target | Same leader | |\n|---|--:|--:|--:|--:|---|--:|--:|--:|---|"
)
REPLAY = """
import json

def load(arm):
    return json.load(open(f"scores/{arm}.json"))

def answer(item, arm, state):
    with open("calls.log", "a") as log:
        print(arm, item, file=log)
    return state[item]

def score(case):
    return case.output
"""
ARM = "system: {callable: 'replay.py:answer', setup: 'replay.py:load', state: [calls.log]}\n"
GOAL = """
dataset: d
measures:
  score: {type: python, function: 'replay.py:score', range: [0, 1]}
"""

Scores = dict[str, dict[str, float]]
"""By arm and item."""


@dataclass(frozen=True)
class Saving:
    data: str
    n_arms: int
    n_items: int
    n_calls: int
    target: float
    leader: str
    true_leader: str
    other_shares: list[float]
    n_same_leader: int

    @property
    def share(self) -> float:
        return self.n_calls / (self.n_arms * self.n_items)

    @property
    def is_met(self) -> bool:
        return self.share <= self.target and self.leader == self.true_leader

    def row(self) -> str:
        others, n = self.other_shares, len(self.other_shares)
        cells = (
            self.data,
            f"{self.n_arms} × {self.n_items:,}",
            f"{self.n_calls:,}",
            f"{self.share:.3f}",
            f"{self.target:g}",
            self.leader + ("" if self.leader == self.true_leader else f", not {self.true_leader}"),
            ", ".join(f"{share:.3f}" for share in np.quantile(others, [0, 0.5, 1])),
            f"{sum(share <= self.target for share in others)} of {n}",
            f"{self.n_same_leader} of {n}",
            "met" if self.is_met else "MISSED",
        )
        return f"| {' | '.join(cells)} |"


def llmbar(data: Path) -> Scores:
    scores: Scores = {}
    with (data / "llmbar/results.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            scores.setdefault(row["system"], {})[row["item"]] = float(row["score"])
    return scores


def evouna(data: Path) -> Scores:
    """People's verdicts are the scores."""
    example = runpy.run_path(str(REPOSITORY / "examples/evouna/evouna.py"))
    questions = example["read_questions"](data / "evouna/NQ.json")
    return {
        system: {item: float(row[f"judge_{system}"]) for item, row in questions.items()}
        for system in example["SYSTEMS"]
    }


def replay(folder: Path, scores: Scores) -> tuple[int, str]:
    """The calls that arms with these scores get from a real `run --race`, and the leader."""
    items = "".join(f"{item},{item}\n" for item in next(iter(scores.values())))
    projects.write(projects.empty(folder) / "items.csv", f"id,text\n{items}")
    projects.write(folder / "replay.py", REPLAY)
    projects.write(folder / "data/goals/g.yaml", GOAL)
    for arm, own in scores.items():
        projects.write(folder / f"scores/{arm}.json", json.dumps(own))
        projects.write(folder / f"data/arms/{arm}.yaml", f"{ARM}params: {{arm: '{arm}'}}\n")
    create = "dataset-create --dataset-id d --table items.csv --input text"
    once(evh(folder, create, "run --goal g --race", expect="The race stopped"))
    goal = open_project(folder).goal("g")
    if goal["cautions"]:
        sys.exit(f"the race left the goal with cautions: {goal['cautions']}")
    return len((folder / "calls.log").read_text().splitlines()), goal["leader"]


def saving(name: str, scores: Scores, target: float, folder: Path, n_orders: int) -> Saving:
    items = list(next(iter(scores.values())))
    table = {arm: np.array([own[item] for item in items]) for arm, own in scores.items()}
    best, rng = max(table, key=lambda arm: table[arm].mean()), np.random.default_rng(0)
    shares, n_same = [], 0
    for _ in range(n_orders):
        other = ReplayedRace(table, rng.permutation(len(items)).tolist(), Decide(tie_break=()), {})
        shares.append(sum(other.n_calls.values()) / (len(table) * len(items)))
        n_same += other.standings().order[0] == best
    n_calls, leader = replay(folder / name, scores)
    return Saving(name, len(table), len(items), n_calls, target, leader, best, shares, n_same)


def race(folder: Path, _rounds: int) -> Iterator[Saving]:
    if not DATA.is_dir():
        print("Not measured: the public data is absent. Set EVH_TEST_DATA to its folder.")
        return
    yield saving("LLMBar", llmbar(DATA), 0.4, folder, N_ORDERS)
    yield saving("EVOUNA", evouna(DATA), 0.6, folder, N_ORDERS)


def main() -> int:
    print(HEADER)
    with TemporaryDirectory() as folder:
        found = list(race(Path(folder), 1))
    print("\n".join(one.row() for one in found))
    return 0 if found and all(one.is_met for one in found) else 1


if __name__ == "__main__":
    sys.exit(main())
