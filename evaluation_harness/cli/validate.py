"""The `validate` command, which checks a project's files."""

from __future__ import annotations

import click

from evaluation_harness.cli.context import json_option, open_project
from evaluation_harness.cli.findings import print_findings
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.validation.project import validate_project


@click.command()
@json_option
def validate(as_json: bool) -> None:
    """Check every hash and cross-reference in the project. Exits 1 if any check fails.

    This changes nothing and runs none of your code. A capture whose records are all kept out of git
    is reported as not fetched, which is not a failure. A capture with only some records missing, or
    with an edited record, fails.
    """
    report = validate_project(open_project())
    checked = {kind: number for kind, number in report.checked.items() if number}
    counts = [count(n, kind, "policies" if kind == "policy" else "") for kind, n in checked.items()]
    lines = [
        *(
            f"The capture `{name}` is not fetched, so its records were not checked. "
            f"Run `evh capture-fetch {name} --from URL`."
            for name in report.not_fetched
        ),
        *report.notes,
        f"Checked {listed(counts) or 'data/project.yaml, the only file so far'}.",
    ]
    facts = {
        "not_fetched": report.not_fetched,
        "notes": lines[:-1],
        "checked": {kind.replace(" ", "_"): number for kind, number in checked.items()},
    }
    print_findings(report.findings, "\n".join(lines), facts, as_json=as_json)
