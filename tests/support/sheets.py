"""Reading a sheet and filling it in, with synthetic grades."""

import csv


def read_sheet(project, name="s.csv"):
    with (project.root / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def hand_out(project, flags, *more, name="s.csv"):
    project.evh(f"label-sheet --out {name} --force {flags}", *more)
    return read_sheet(project, name)


def graded(rows):
    """Each output passes if it starts with `good`."""
    return [row | {"label": "pass" if row["output"][:4] == "good" else "fail"} for row in rows]


def hand_in(project, rows, name="people", flags="", **options):
    project.write_csv("back.csv", rows)
    return project.evh(f"label-import back.csv --set {name} --by tester {flags}", **options)


def refusal(project, rows, flags=""):
    project.write_csv("back.csv", rows)
    return project.refused(f"label-import back.csv --set refused --by tester {flags}")


def grades(project, name="people", dataset="d"):
    return {(row["item"], row["arm"]): row["labels"] for row in project.label_rows(dataset, name)}


def three_arms(project, n=8):
    """`alpha` is always good, `gamma` never, and `beta` agrees with `alpha` on even items."""
    project.echo_items(n)
    project.arm("alpha", "def answer(t): return 'good ' + t")
    project.arm("beta", "def answer(t): return ('poor ' if int(t[1:]) % 2 else 'good ') + t")
    project.arm("gamma", "def answer(t): return 'bad ' + t")
    project.evh("run --goal g")
    return project


def true_grades(items):
    passes = {"alpha": lambda n: True, "beta": lambda n: n % 2 == 0, "gamma": lambda n: False}
    return {
        (item, arm): ["pass" if is_good(int(item[1:])) else "fail"]
        for item in items
        for arm, is_good in passes.items()
    }


def flipped(rows):
    return [row | {"label": "pass" if row["label"] == "fail" else "fail"} for row in rows]
