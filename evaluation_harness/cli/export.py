"""The `copy-data` and `verify` commands, which export publishable data and check a built site."""

from __future__ import annotations

from pathlib import Path

import click

from evaluation_harness.cli.context import json_option, open_project, read_facts
from evaluation_harness.cli.findings import print_findings
from evaluation_harness.cli.main import become_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.decisions.recommendation import RULE_VERSION
from evaluation_harness.export import copy_data as copying
from evaluation_harness.export.verify import verify_site
from evaluation_harness.export.verify_history import as_stated_words
from evaluation_harness.runs.checkout import is_unreadable_checkout
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.listing import publication

_PATH = click.Path(path_type=Path)


@click.command()
@click.option("--out", type=_PATH, metavar="DIR", required=True, help="Where to write the copy.")
def copy_data(out: Path) -> None:
    """Write a copy of the project that holds only what may be published.

    A host can build the site from the copy without seeing any private text.
    """
    facts = read_facts(public=True)
    project = open_project()
    if is_unreadable_checkout(project):
        warn("Git cannot read this checkout, so untracked runs and references were not looked for.")
    copying.copy_data(project, facts, out)
    for line in publication(facts):
        say(line)
    say("Wrote the copy. `evh catalog` in it gives the same figures.")


@click.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@json_option
def verify(folder: Path, as_json: bool) -> None:
    """Recompute every interval and recommendation of the built site in DIR.

    This needs no project, only the scores that the site itself publishes. Exits 1 if any result
    differs.
    """
    become_public()
    check = verify_site(folder)
    recomputed = [
        count(check.n_goals, "goal"),
        *[count(check.n_stops, "stop of a race", "stops of races")] * bool(check.n_stops),
        *[f"a history of {count(check.n_history_runs, 'run')}"] * bool(check.n_history_runs),
    ]
    summary = (
        f"Recomputed {listed(recomputed)} from the published scores, "
        f"and checked {count(check.n_figures, 'figure')} on pages "
        f"and the hashes of {count(check.n_files, 'file')}."
    )
    if check.stated_policies:
        summary += (
            f" Not recomputed, since they read private fields: {listed(check.stated_policies)}."
        )
    if others := listed(check.policies_on_other_runs):
        summary += f" Not recomputed, since their baselines are not among a goal's arms: {others}."
    if check.stated_history:
        summary += (
            " Not recomputed, since the site does not publish their many different scores: "
            f"{as_stated_words(check.stated_history)}. --json names the runs."
        )
    if check.is_of_first_rule:
        summary += " An earlier release built this site, so its own goal rule was applied."
    elif check.rule_version < RULE_VERSION:
        summary += " An earlier release built this site, so its advice was not worded again."
    if check.changed_by_todays_rule:
        goals = listed(check.changed_by_todays_rule)
        summary += f" Today's rule gives another answer for {goals}: run `evh catalog` again."
    facts = {key: value for key, value in vars(check).items() if key not in ("site", "findings")}
    print_findings(check.findings, summary, facts, as_json=as_json)
