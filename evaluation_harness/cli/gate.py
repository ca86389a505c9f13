"""The `gate` command, and the gates that `evh run --policy` prints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from evaluation_harness.cli.context import json_option, read_facts_with_free_scores
from evaluation_harness.cli.gate_report import gate_markdown, print_gate
from evaluation_harness.cli.goal_report import print_answer
from evaluation_harness.cli.markdown import code, sentence
from evaluation_harness.cli.terminal import print_json, say, warn
from evaluation_harness.decisions.gate import PARTIAL_RUN, worst_exit_code
from evaluation_harness.text.phrasing import some_of
from evaluation_harness.views.gates import gates_of, notes_on_baselines
from evaluation_harness.views.goals.shapes import GateView
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import Facts


@click.command()
@click.argument("policy", metavar="P")
@click.option("--arm", metavar="ARM[@RUN]", required=True, help="The arm to gate. Accepts a glob.")
@click.option(
    "--baseline",
    metavar="[ARM][@RUN]",
    help="The arm or run to compare with. `@main` is the same arm's run on the branch "
    "main.  [default: the policy's or goal's]",
)
@click.option(
    "--if-changed",
    is_flag=True,
    help="Exit 0 for an arm whose run is the same as its baseline's. For a new arm with no "
    "baseline run, warn and skip the rules that compare.",
)
@click.option(
    "--markdown",
    is_flag=True,
    help="Print Markdown for a pull request. It holds only what may be published.",
)
@json_option
def gate(
    policy: str, arm: str, baseline: str | None, if_changed: bool, markdown: bool, as_json: bool
) -> None:
    """Check an arm's latest run against the release policy P.

    Exits 0 if nothing blocks the release. Otherwise the exit code is the first of these that
    applies: 1 for a failed rule, 5 for a partial run, 4 for manual review, and 3 for insufficient
    evidence. Exit code 2 means that an error kept anything from being decided.
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    facts = read_facts_with_free_scores(public=markdown)
    found = gates_of(facts, policy, arm, baseline, if_changed=if_changed)
    views = found.gates
    for note in found.notes:
        say(f"> [!WARNING]\n> {sentence(note)}\n") if markdown else warn(note)
    if as_json:
        is_one = [view.arm for view in views] == [arm] and not if_changed
        print_json(to_json(views[0]) if is_one else _worst_json(views) | to_json(found))
    else:
        for number, view in enumerate(sorted(views, key=lambda view: view.action != "BLOCK")):
            if number:
                say()
            say(gate_markdown(view)) if markdown else print_gate(view)
        if found.unchanged:
            names = some_of(list(map(code, found.unchanged)) if markdown else found.unchanged, 8)
            say("\n" * bool(views) + f"Not gated, since the baseline is the same run: {names}.")
    click.get_current_context().exit(worst_exit_code(view.exit_code for view in views))


def print_gates(
    facts: Facts,
    policy: str,
    arms: Sequence[str],
    as_json: bool,
    stopped: Sequence[str] = (),
    more_json: dict[str, Any] | None = None,
) -> int:
    """Gate each arm, print the results, and return the exit code that takes priority.

    The arms that a race `stopped` are not gated. They block the release, as partial runs do.
    """
    views = [facts.gate(policy, arm, None) for arm in arms]
    exit_code = worst_exit_code([*(view.exit_code for view in views), PARTIAL_RUN * bool(stopped)])
    for note in notes_on_baselines(facts, views):
        warn(note)
    if as_json:
        blocked = {"action": "BLOCK", "exit_code": exit_code, "stopped": stopped} if stopped else {}
        print_json(_worst_json(views) | {"gates": to_json(views)} | blocked | (more_json or {}))
    else:
        print_answer(facts.goal(facts.goal_of_policy(policy)).view)
        for view in views:
            say()
            print_gate(view)
    return exit_code


def _worst_json(views: Sequence[GateView]) -> dict[str, Any]:
    """Return as JSON the gate whose exit code takes priority. With no gate, `action` is null."""
    if not views:
        return {"action": None, "exit_code": 0, "decisions": []}
    exit_code = worst_exit_code(view.exit_code for view in views)
    worst = min(views, key=lambda view: (view.exit_code != exit_code, view.action != "WARN"))
    return dict(to_json(worst))
