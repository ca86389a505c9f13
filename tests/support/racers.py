"""Synthetic arms of known quality, which log each call and each `setup`."""

from collections import Counter

N = 200
RACE = "run --goal g --race"

RACER = """
    import os, random, threading, time
    from evaluation_harness import Result

    COUNTING = threading.Lock()

    def prepare(name, **params):
        with open("setups.log", "a") as log:
            print(name, file=log)

    def answer(text, name, rate, cost=0.01, state=None):
        with COUNTING, open("calls.log", "a+") as log:
            print(f"{name}:{text}", file=log)
            log.seek(0)
            n_calls = log.read().count(f"{name}:")
        if os.environ.get("DOWN") == name:
            raise ConnectionError(text)
        for outage in os.environ.get("OUTAGE", "").split():
            arm, first, last = outage.split(":")
            if arm == name and int(first) <= n_calls <= int(last):
                raise ConnectionError(text)
        if os.environ.get("STALL") == name and n_calls > 30:
            time.sleep(600)
        is_right = random.Random(name + text).random() < rate
        return Result(text if is_right else "wrong", cost_usd=cost)
"""


def enter(project, name, rate, *, cost=0.01, **settings):
    project.write("systems/racer.py", RACER)
    system = {
        "callable": "systems/racer.py:answer",
        "setup": "systems/racer.py:prepare",
        "state": ["*.log"],
    }
    params = {"name": name, "rate": rate, "cost": cost}
    project.write(f"data/arms/{name}.yaml", {"system": system, "params": params, **settings})


def field(project, flags="", **rates):
    """The goal `g` on `d`. By default one arm leads, one trails and one is never right."""
    project.echo_items(N, flags)
    for name, rate in (rates or {"best": 1.0, "fair": 0.7, "poor": 0.0}).items():
        enter(project, name, rate)
    return project


def by_arm(calls):
    return Counter(call.partition(":")[0] for call in calls)


def stops(project):
    """Each stopped arm's items and rival."""
    arms = project.standings().items()
    return {n: (a["stopped_after"], a["stopped_by"]) for n, a in arms if a["stopped_after"]}


def verdict(project):
    found = project.json("goals --goal g")["recommendation"]
    return found["arm"], found["evidence"]
