"""Report the findings of a checking command, such as `validate` or `verify`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import click

from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import print_json, say
from evaluation_harness.errors import EvhError
from evaluation_harness.text.phrasing import count

FOUND_FAULTS = 1


def print_findings(
    findings: Sequence[EvhError], summary: str, facts: Mapping[str, object], *, as_json: bool
) -> None:
    """Print the findings, and exit 1 if there are any.

    `summary` is printed with them as text, and `facts` is added to them as JSON.
    """
    if as_json:
        print_json({"ok": not findings, "findings": [_as_json(one) for one in findings], **facts})
    else:
        for finding in findings:
            say(finding.describe(with_detail=not is_public()) + "\n")
        say(summary)
        say(f"Failed: {count(len(findings), 'finding')}." if findings else "OK: no findings.")
    if findings:
        click.get_current_context().exit(FOUND_FAULTS)


def _as_json(finding: EvhError) -> dict[str, object]:
    fields: dict[str, object] = {
        "file": finding.file or None,
        "line": finding.line,
        "problem": finding.problem,
        "remedy": finding.remedy,
    }
    if finding.detail:
        fields |= {"withheld": ["error_detail"]} if is_public() else {"detail": finding.detail}
    return fields
