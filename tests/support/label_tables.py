"""The commands that take labels from a table."""


def label_through(project, way, cells):
    """Makes the dataset `d` of (item, label) pairs. `way` is a command and a suffix."""
    command, suffix = way.split()
    write = project.write_csv if suffix == "csv" else project.write_jsonl
    write(f"t.{suffix}", [{"item": k, "input": k, "label": one, "score": 1} for k, one in cells])
    if command == "label-import":
        project.create("d", [{"id": item, "text": item} for item in dict(cells)])
        project.evh(f"label-import t.{suffix} --dataset-id d --set s --by me")
        project.evh("reference-promote --dataset-id d --labels s --tier gold --by me --reason r")
    elif command == "import-run":
        project.evh(f"import-run t.{suffix} --dataset-id d --as old --column label=label")
    else:
        flags = "--id item --input input --label label"
        project.evh(f"dataset-create --dataset-id d --table t.{suffix} {flags}")
