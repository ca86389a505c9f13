"""Format a gate's result as text for a terminal, or as Markdown for a pull request."""

from __future__ import annotations

from evaluation_harness.cli.markdown import code, plain, table
from evaluation_harness.cli.terminal import say
from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.figures import percent
from evaluation_harness.text.phrasing import listed
from evaluation_harness.views.goals.shapes import DecisionView, GateView
from evaluation_harness.views.privacy.text import Shown, shown_or

_PARTIAL = "The run is partial."
_NEW = "The arm or its dataset is new, so there is no earlier run to hold it to. Not applied"


def print_gate(view: GateView) -> None:
    against = f" against {view.baseline}" if view.baseline else ""
    say(f"{view.action}: {view.arm}{against}, under {view.policy} (exit {view.exit_code})")
    if view.baseline_run:
        say(f"  The baseline is the run {view.baseline_run}.")
    for one in view.decisions:
        say(f"  {one.status} {one.rule}: {_requirement(one)}")
        say(f"    {shown_or(one.observed, 'Figures withheld')} ({', '.join(one.reason_codes)})")
        say(f"    {one.explanation}")
    if view.rules_skipped:
        say(f"  {_NEW}: {listed(view.rules_skipped)}.")
    if view.partial:
        say(f"  {_PARTIAL}")


def gate_markdown(view: GateView) -> str:
    against = f" against {code(view.baseline)}" if view.baseline else ""
    rows = [
        [
            code(one.rule),
            f"**{one.status}**",
            plain(_requirement(one)),
            shown_or(one.observed, "withheld"),
            f"{one.explanation} ({', '.join(map(code, one.reason_codes))})",
        ]
        for one in view.decisions
    ]
    return "\n".join(
        [
            f"### {view.action}: {code(view.arm)}{against}",
            "",
            *(
                [*table(["Rule", "Status", "Requires", "Observed", "Why"], rows), ""]
                if rows
                else []
            ),
            *[f"{_NEW}: {listed(map(code, view.rules_skipped))}.\n"] * bool(view.rules_skipped),
            f"{_PARTIAL} " * view.partial + f"Policy {code(view.policy)}, goal {code(view.goal)}, "
            f"{percent(view.confidence_level)} intervals, exit code {view.exit_code}."
            + (f" The baseline is the run {code(view.baseline_run)}." if view.baseline_run else ""),
        ]
    )


def _requirement(decision: DecisionView) -> str:
    if not isinstance(decision.slice, Shown):
        return f"{decision.requirement} on a private slice"
    where = [f"{field} is {value_text(value)}" for field, value in decision.slice.value.items()]
    return decision.requirement + (f" where {' and '.join(where)}" if where else "")
