"""The commands that set a project up."""

from __future__ import annotations

import json
import shlex
from pathlib import Path

import click

from evaluation_harness.cli.context import named_folder
from evaluation_harness.cli.terminal import say
from evaluation_harness.labels.rules import Rules
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.fieldsets import FieldSet
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.policies import Policy
from evaluation_harness.store.settings import Settings
from evaluation_harness.store.yamlfile import Authored
from evaluation_harness.workflows.start import start_project

_FOLDER = click.Path(path_type=Path, file_okay=False)
_AUTHORED: dict[str, type[Authored]] = {
    "project": Settings,
    "arm": Arm,
    "goal": Goal,
    "policy": Policy,
    "fields": FieldSet,
    "outcome-rules": Rules,
}


@click.command()
@click.argument("folder", metavar="[DIR]", type=_FOLDER, required=False)
@click.option("--empty", is_flag=True, help="No dataset, arm or goal.")
def init(folder: Path | None, empty: bool) -> None:
    """Start a project in DIR, or here: a small one that runs, or an empty one."""
    folder = folder or named_folder() or Path()
    project = start_project(folder, empty=empty)
    say(f"Started a project in {project.root}. Next:")
    if project.root != Path.cwd():
        say(f"  cd {shlex.quote(str(folder))}")
    if empty:
        say("  evh dataset-create --dataset-id NAME --table FILE --input COLUMN --label COLUMN")
    else:
        say("  evh run --goal starter\n  evh catalog")


@click.command()
@click.option("--out", type=_FOLDER, metavar="DIR", default="schemas", show_default=True)
def schemas(out: Path) -> None:
    """Write a JSON Schema for each kind of authored file, for editors to complete and check."""
    out.mkdir(parents=True, exist_ok=True)
    for kind, model in _AUTHORED.items():
        schema = {
            "$schema": "https://json-schema.org/draft/2020-12/schema"
        } | model.model_json_schema()
        text = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        (out / f"{kind}.schema.json").write_bytes(text.encode())
    say(f"Wrote {len(_AUTHORED)} schemas in {out}.")
