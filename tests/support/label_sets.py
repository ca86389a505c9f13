"""Synthetic label sets, written as one answer for each of the items i0, i1 and so on."""

ITEMS = [{"id": f"i{n}", "text": f"t{n}"} for n in range(60)]


def label(project, name, answers, dataset="d"):
    """`-` leaves an item out."""
    rows = [{"item": f"i{n}", "label": one} for n, one in enumerate(answers) if one != "-"]
    return _import(project, name, rows, dataset)


def grade(project, name, **by_arm):
    rows = [
        {"item": f"i{n}", "arm": arm, "label": one}
        for arm, grades in by_arm.items()
        for n, one in enumerate(grades)
        if one != "-"
    ]
    return _import(project, name, rows, "d")


def _import(project, name, rows, dataset):
    project.write_jsonl(".evh/labels.jsonl", rows)
    flags = f"--dataset-id {dataset} --set {name} --by {name}"
    return project.evh(f"label-import .evh/labels.jsonl {flags}")
