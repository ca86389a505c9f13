"""Goals drawn at random, each with the figures that a reader could work out by hand."""

import random
from dataclasses import dataclass
from statistics import fmean

from hypothesis import strategies as st

ARM = """
import collections
from evaluation_harness import Result

asked = collections.Counter()

def answer(text, replies, cost):
    asked[text] += 1
    reply = replies[int(text)][asked[text] - 1]
    if reply == "crash":
        raise RuntimeError
    return Result(reply, cost_usd=cost)
"""
MEASURE = """
def ok(case):
    if case.output == "garbled":
        raise ValueError
    return None if case.output == "declined" else case.output in case.expected
"""
TROUBLES = ("crash", "declined", "garbled")


@dataclass
class GeneratedGoal:
    replies: dict[str, list[list[str]]]
    """By arm, item and replicate."""
    labelled: list[bool]
    baseline: str | None
    margin: float
    rules: list[dict]
    stale: list[str]

    def team(self, item):
        return "red" if item % 3 else "blue"

    def build(self, project):
        rows = [
            {"id": f"i{k}", "text": str(k), "label": "right" if known else "", "team": self.team(k)}
            for k, known in enumerate(self.labelled)
        ]
        project.create("d", rows, "--public-field team")
        for cost, (name, replies) in enumerate(self.replies.items(), 1):
            params = {"replies": replies, "cost": cost / 100}
            project.arm(name, ARM, params=params, replicates=len(replies[0]), concurrency=1)
        project.write("m.py", MEASURE)
        ok = {"type": "python", "function": "m.py:ok", "range": [0, 1], "needs_reference": True}
        project.goal(measures={"ok": ok}, baseline=self.baseline, decide={"margin": self.margin})
        project.policy(*self.rules)
        project.evh("run --goal g")
        for name in self.stale:
            project.write(f"systems/{name}.py", ARM + "# edited\n")

    def _replies_that_count(self, arm):
        return [
            reply for k, own in enumerate(self.replies[arm]) if self.labelled[k] for reply in own
        ]

    @property
    def judged(self):
        """The arms with a current run and at least one score."""
        current = [arm for arm in self.replies if arm not in self.stale]
        return [arm for arm in current if set(self._replies_that_count(arm)) - {*TROUBLES}]

    @property
    def absent(self):
        unjudged = [arm for arm in self.replies if arm not in self.judged]
        return [a for a in unjudged if a in self.stale or "garbled" in self._replies_that_count(a)]

    def counted(self, team=None):
        """The items of the goal: labelled, and not declined by every arm that answered."""
        found = []
        for k, known in enumerate(self.labelled):
            replies = {reply for arm in self.judged for reply in self.replies[arm][k]}
            is_declined = replies - {"crash"} == {"declined"}
            found += [k] * (known and not is_declined and team in (None, self.team(k)))
        return found

    def figure(self, arm, team=None):
        """A crash and a reply declined by this arm alone are wrong. A garbled one has no score."""
        by_item = (
            [reply == "right" for reply in self.replies[arm][k] if reply != "garbled"]
            for k in self.counted(team)
        )
        scores = [fmean(own) for own in by_item if own]
        return fmean(scores) if scores else None


@st.composite
def generated_goals(draw):
    rng = random.Random(draw(st.integers(0, 2**32)))
    n_items = rng.choice([7, 20, 48, 48])
    replies = {}
    for name in ("alpha", "beta", "gamma", "delta")[: rng.choice([2, 3, 4])]:
        skill, replicates = rng.choice([1, 0.9, 0.5, 0.1]), rng.choice([1, 1, 3])
        weights = [
            skill,
            1 - skill,
            *(rng.choice([0] * 6 + [0.1, 0.1, 0.6, 300]) for _ in TROUBLES),
        ]
        kinds = ["right", "wrong", *TROUBLES]
        replies[name] = [rng.choices(kinds, weights, k=replicates) for _ in range(n_items)]
    if rng.random() < 0.3:
        # Failures that fall on the easy items take a mean over whole pairs furthest from the truth.
        for first, own in zip(replies["alpha"], replies[name], strict=True):
            own[:] = ["crash" if first[0] == "right" else "right"] * len(own)
    unlabelled = rng.choice([0, 0.2])
    rules = [{"min": rng.choice([0.3, 0.95])}, {"kind": "non_inferiority", "margin": 0.1}]
    return GeneratedGoal(
        replies,
        labelled=[k == 0 or rng.random() >= unlabelled for k in range(n_items)],
        baseline=rng.choice([None, *replies]),
        margin=rng.choice([0, 0.3]),
        rules=rules[: rng.choice([1, 2])],
        stale=[name for name in replies if rng.random() < 0.12],
    )
