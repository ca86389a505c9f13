"""Print a goal's recommendation and its tables of figures to the terminal."""

from __future__ import annotations

import sys
import textwrap

from evaluation_harness.cli.terminal import print_table, say, withheld_words
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.text.terms import TERMS
from evaluation_harness.views.goals.goal import ArmStanding, GoalView
from evaluation_harness.views.privacy.text import Withheld

_WIDTH = 100
_MOST_CLASSES = 20


def print_answer(view: GoalView) -> None:
    """Print the recommendation, with the risk, cautions and caveats that must accompany it."""
    say(f"{view.goal}: {view.title}" if view.title else view.goal)
    if found := view.recommendation:
        blocked = f", but BLOCKED by {listed(found.blocked_by)}" if found.blocked_by else ""
        say(f"Recommendation: {found.arm} ({found.evidence}){blocked}")
        _wrap(f"{found.headline}. {found.gain}", "  ")
        _wrap(f"The risk: {found.risk}", "  ")
        _wrap(f"What next: {found.next_step}", "  ")
    else:
        _wrap(f"No recommendation. {view.advice}")
    for caution in view.cautions:
        _wrap(f"! {caution.text}", "  ")
    caveat = view.reference.caveat if found and view.reference else ""
    for sentence in filter(None, [*view.further_reasons, caveat]):
        _wrap(sentence, "  ")


def print_in_full(view: GoalView) -> None:
    """Print the recommendation, every arm's figures, and the leader on each other board."""
    print_answer(view)
    if found := view.recommendation:
        _wrap(f"{found.evidence.capitalize()}: {TERMS[found.evidence]}", "  ")
    if view.arms:
        say()
        _print_arms(view)
        _print_corrections(view)
        _print_classes(view)
    for beside in view.beside:
        reference = f", {beside.reference.reference}" if beside.reference else ""
        _wrap(f"On {beside.dataset}{reference}: {beside.leader or 'no arm'} leads. {beside.caveat}")


def print_margins(view: GoalView) -> None:
    """Print a table of what the recommendation would be at other margins."""
    if not (margins := view.margins) or not (steps := margins.near_current):
        return
    notation = view.measures[view.primary].notation
    own = f"this goal: {notation.exact(view.decide.margin, is_gap=True)}"
    rows = [
        [one.margins, one.arm, one.status, ", ".join(one.figures), own * one.current]
        for one in steps
    ]
    say()
    _wrap("What would change the answer: the margin, or quality that you give up to save cost.")
    margin = f"Margin ({notation.unit})" if notation.unit else "Margin"
    print_table([margin, "Answer", "Evidence", "Figures", "Notes"], rows)
    if steps != margins.steps:
        say(f"Showing {len(steps)} of {count(len(margins.steps), 'step')}; --json has all.")
    for note in margins.notes:
        _wrap(note)


def _print_arms(view: GoalView) -> None:
    names = [view.primary, *view.other_measures]
    rows = []
    for arm in view.arms:
        figure, own = arm.figures.get(view.primary), arm.figures
        is_known = figure and figure.estimate is not None
        rows.append(
            [
                arm.rank,
                arm.arm,
                view.measures[view.primary].show_metric(figure) if figure and is_known else "",
                figure and f"{figure.n_scored:,}/{_n_wanted(view, arm):,}",
                *(view.measures[n].show_figure(own[n]) if n in own else "" for n in names[1:]),
                ", ".join(_notes(view, arm)),
            ]
        )
    titles = [view.measures[name].heading for name in names]
    columns = ["Rank", "Arm", titles[0], "Scored", *titles[1:], "Notes"]
    print_table(columns, rows, right=["Rank", "Scored", *titles])
    say(f"On {count(view.n_counted, 'item')} of {view.dataset}. {view.left_out}".strip())
    if any(one.unanswered for arm in view.arms for one in arm.figures.values()):
        say("An item that an arm left unanswered counts as worst, in every column.")
    for name in view.measures:
        for sentence in view.order_effects(name):
            _wrap(f"{name}: {sentence}")
    cautioned = {arm for one in view.cautions if one.kind == "absent_arm" for arm in one.arms}
    for arm in view.arms:
        if arm.ruled_out and (arm.arm not in cautioned or len(cautioned) > 1):
            _wrap(f"{arm.arm} is out. {arm.ruled_out}")


def _n_wanted(view: GoalView, arm: ArmStanding) -> int:
    return view.n_counted if arm.n_reached else arm.figures[view.primary].n_eligible


def _print_corrections(view: GoalView) -> None:
    for name, measure in view.measures.items():
        found = {arm.arm: arm.corrections[name] for arm in view.arms if name in arm.corrections}
        if not found or not measure.grading:
            continue
        cheap = view.measures[measure.grading.of]
        rows = [
            [
                arm,
                cheap.show_figure(own.cheap),
                measure.show_metric(own.people),
                measure.show_metric(own.corrected),
                measure.show(own.bias, signed=True),
            ]
            for arm, own in found.items()
        ]
        columns = ["Arm", cheap.heading, "People alone", "Corrected", "Bias"]
        say()
        _wrap(f"{name} is {cheap.measure}, corrected by people. The bias is how far off it was.")
        print_table(columns, rows, right=columns[1:])


def _print_classes(view: GoalView) -> None:
    """Print the per-class figures of the recommended arm, or of the first if there is none.

    A table for every arm would bury the recommendation.
    """
    chosen = view.recommendation.arm if view.recommendation else None
    arm = next((one for one in view.arms if one.arm == chosen), view.arms[0])
    for name, table in arm.classes.items():
        say()
        if isinstance(table, Withheld):
            say(f"Classes in {name}: {withheld_words(table.category)}")
            continue
        shown = table.value.rows[:_MOST_CLASSES]
        _wrap(f"Classes in {name}, for {arm.arm}. Every arm's are in `--json` and on its page.")
        columns = ["Class", "F1", "Precision", "Recall", "Support"]
        rows = [[one.label, *one.texts(view.measures[name])] for one in shown]
        print_table(columns, rows, right=columns[1:])
        for note in table.value.notes(len(shown)):
            _wrap(note)


def _notes(view: GoalView, arm: ArmStanding) -> list[str]:
    notes = {
        "baseline": arm.arm == view.baseline,
        view.role(arm.arm): arm.arm in view.contenders[1:],
        "out": arm.ruled_out,
        "blocked": view.is_blocked(arm.arm),
        view.unanswered_by(arm): True,
        f"{arm.n_cut_short:,} cut short": arm.n_cut_short,
        "limit unchecked": "unchecked" in arm.limits.values(),
    }
    return [note for note, applies in notes.items() if note and applies]


def _wrap(text: str, indent: str = "") -> None:
    # A pipe gets whole sentences, for grep.
    if sys.stdout.isatty():
        text = textwrap.fill(text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)
    say(indent + text)
