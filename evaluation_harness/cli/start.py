"""The `init` and `schemas` commands, which set up a project."""

from __future__ import annotations

import json
import os
import shlex
from contextlib import suppress
from pathlib import Path

import click

from evaluation_harness.cli.context import named_folder
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.rules import Rules
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.fieldsets import FieldSet
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.policies import Policy
from evaluation_harness.store.project import SETTINGS_FILE, Project
from evaluation_harness.store.schema_text import WithDescriptions
from evaluation_harness.store.settings import Settings
from evaluation_harness.store.yamlfile import Authored
from evaluation_harness.workflows.start import GATED_ARMS, Starter, add_workflows, start_project
from evaluation_harness.workflows.start_github import (
    SOURCE_VARIABLE,
    Repository,
    Workflows,
    git_address,
    plan_workflows,
)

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
@click.option("--empty", is_flag=True, help="Start with no dataset, arm or goal.")
@click.option("--chat", is_flag=True, help="Start with two prompts, two chat models and a judge.")
@click.option(
    "--github",
    is_flag=True,
    help="Add GitHub Actions workflows for pull requests and GitHub Pages. This also works "
    "in an existing project.",
)
@click.option(
    "--install-from",
    metavar="GIT_ADDRESS",
    help="Where the workflows install evh from.  [default: the repository's variable "
    f"{SOURCE_VARIABLE}]",
)
def init(
    folder: Path | None, empty: bool, chat: bool, github: bool, install_from: str | None
) -> None:
    """Start a project in DIR, or in the current folder.

    By default, the project is a small example that is ready to run.
    """
    if empty and chat:
        raise click.UsageError("Give --empty or --chat, not both.")
    if install_from is not None and not github:
        raise click.UsageError("--install-from is for the workflows of --github.")
    address = None if install_from is None else git_address(install_from)
    kind: Starter = "empty" if empty else "chat" if chat else "functions"
    folder = folder or named_folder()
    project = Project((folder or Path()).resolve())
    if github and not folder and kind == "functions":
        with suppress(EvhError):
            project = Project.find(project.root)
    repository = Repository.around(project)
    exists = (project.root / SETTINGS_FILE).exists()
    gated_arms = {} if exists else GATED_ARMS.get(kind, {})
    workflows = plan_workflows(project, repository, address, gated_arms) if github else Workflows()
    if github and exists:
        add_workflows(repository, workflows.files)
        say(f"There is a project in {project.root} already, so only the workflows were added.")
    else:
        start_project(project, kind, repository, workflows.files)
        say(f"Started a project in {project.root}. Next:")
        if project.root != Path.cwd():
            say(f"  cd {shlex.quote(str(folder))}")
        for line in _next_steps(kind, project, repository):
            say(line)
    if github:
        _explain_workflows(workflows, repository, address)


def _next_steps(kind: Starter, project: Project, repository: Repository) -> list[str]:
    """Return the instructions to print after `init`.

    Commands are indented. They carry no `#` comment, because not every shell would ignore one.
    """
    if kind == "empty":
        return ["  evh dataset-create --dataset-id NAME --table FILE --input COLUMN --label COLUMN"]
    if kind == "functions":
        return ["  evh run --goal starter", "  evh catalog"]
    has_own = (project.root / ".env").exists()
    return [
        "  cat .env.example >> .env" if has_own else "  cp .env.example .env",
        "In .env, fill in the address and the models. A hosted service also needs its key.",
        "Try three messages. Then run all 60: that is 240 answers, and a judge's call for each.",
        "  evh run --goal starter --limit 3",
        "  evh run --goal starter",
        "  evh catalog-serve",
        f"Commit the results on {repository.trunk}, which the policy `release` compares with.",
        *[f"  git init -b {repository.trunk}"] * (not repository.exists),
        '  git add . && git commit -m "Add evaluations"',
        "Edit a file in prompts/, and see what that changes.",
        "  evh run --goal starter",
        f"  evh diff --goal starter --against {shlex.quote(repository.trunk)}",
    ]


def _explain_workflows(workflows: Workflows, repository: Repository, address: str | None) -> None:
    say("\nThe workflows read the runs that you commit, and call no model:")
    for path in workflows.files:
        say(f"  {os.path.relpath(path)}")
    say("In the repository's settings on GitHub:")
    if not address:
        say(f"  Add the Actions variable {SOURCE_VARIABLE}: the git address to install evh from,")
        say("    as https://HOST/OWNER/REPOSITORY.git@COMMIT. The workflows fail until it is set.")
    if workflows.publishes:
        say(f"  Set the source of Pages to GitHub Actions. A push to {repository.trunk} then")
        say("    publishes the site, which is usually public even if the repository is not.")
    say("  To keep a blocked pull request from being merged, make its check a required one.")
    for warning in workflows.warnings:
        warn(warning)


@click.command()
@click.option(
    "--out",
    type=_FOLDER,
    metavar="DIR",
    default="schemas",
    show_default=True,
    help="The folder to write them in.",
)
def schemas(out: Path) -> None:
    """Write a JSON Schema for each kind of YAML file, so that editors can complete and check it."""
    out.mkdir(parents=True, exist_ok=True)
    for kind, model in _AUTHORED.items():
        schema = {
            "$schema": "https://json-schema.org/draft/2020-12/schema"
        } | model.model_json_schema(schema_generator=WithDescriptions)
        text = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        (out / f"{kind}.schema.json").write_bytes(text.encode())
    say(f"Wrote {len(_AUTHORED)} schemas in {out}.")
