"""The `diff` command, and the summary of changes that `evh run` prints after new runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import click

from evaluation_harness.cli.context import json_option, read_facts_with_free_scores
from evaluation_harness.cli.diff_markdown import COMMENT_BYTES, diff_markdown
from evaluation_harness.cli.terminal import (
    brief,
    print_json,
    print_table,
    printable,
    say,
    withheld_words,
)
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.text.phrasing import count, evh_command, grouped, some_of
from evaluation_harness.views.changes import wording
from evaluation_harness.views.changes.diff import N_EXAMPLES, diff_view
from evaluation_harness.views.changes.shapes import AnswerInRun, ArmDiff, ChangedItem, DiffView
from evaluation_harness.views.privacy.text import Shown, Withheld, shown_or
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.facts import Facts

_WIDTH = 110
_MOST_NAMED = 8
_MOST_AFTER_A_RUN = 10
_MOST_IN_FULL = 8


@click.command()
@click.option("--goal", metavar="G", required=True, help="The goal.")
@click.option(
    "--against",
    metavar="previous|REV",
    default=PREVIOUS,
    show_default=True,
    help="Compare with each arm's previous run, or with its run in a git revision such as main.",
)
@click.option(
    "--arm",
    "arms",
    metavar="A",
    multiple=True,
    help="Show only this arm. Accepts a glob. Repeatable.",
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(min=0),
    default=N_EXAMPLES,
    show_default=True,
    help="How many broken items to show for each arm, and how many fixed ones.",
)
@click.option(
    "--markdown",
    is_flag=True,
    help="Print Markdown for a pull request. It holds only what may be published.",
)
@click.option(
    "--max-bytes",
    metavar="N",
    type=click.IntRange(min=2000),
    default=COMMENT_BYTES,
    show_default=True,
    help="The size limit for --markdown. The default fits a comment on GitHub.",
)
@json_option
def diff(
    goal: str,
    against: str,
    arms: tuple[str, ...],
    limit: int,
    markdown: bool,
    max_bytes: int,
    as_json: bool,
) -> None:
    """Show what changed in a goal's scores, prompts, settings, items and recommendation.

    This calls no arm or judge, writes nothing, and exits 0 whatever it finds. To block a change,
    use `evh gate`.
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    facts = read_facts_with_free_scores(public=markdown)
    view = diff_view(facts, goal, against.removeprefix("@") or against, arms, limit)
    if as_json:
        print_json(to_json(view))
    elif markdown:
        say(diff_markdown(view, max_bytes))
    else:
        _print_diff(view)


def report_changes(
    facts: Facts, goal: str, arms: Sequence[str], write: Callable[[str], None]
) -> None:
    """Write a short summary of what changed since each of these arms' previous run."""
    view = diff_view(facts, goal, PREVIOUS, arms, n_examples=0)
    if not view.arms:
        return
    write("\nSince the previous run:")
    for one in view.arms[:_MOST_AFTER_A_RUN]:
        write(f"  {one.arm}: {wording.headline(view, one)}")
        for name in wording.also_moved(view, one):
            figures = wording.figures(view, one, name)
            write("    {} {} → {}, {}: {}.".format(view.measures[name].name, *figures))
        if names := wording.change_names(one):
            write(f"    Changed: {some_of(names, 4)}.")
        for note in one.notes:
            write(f"    {note}")
    if n_more := len(view.arms[_MOST_AFTER_A_RUN:]):
        write(f"  … and {count(n_more, 'more arm')}. The worst changes are shown first.")
    found = view.recommendation
    if found.before not in (None, found.after) and not found.awaited:
        write(f"  Without these changes, the recommendation would be {found.before}.")
    write(f"  {wording.command(view)} shows the items and the edits.")


def _print_diff(view: DiffView) -> None:
    say(f"{view.goal}, against {wording.against_what(view)}")
    say(wording.recommendation(view))
    for text in (*(one.text for one in view.cautions if one.kind != "absent_arm"), *view.notes):
        say(f"! {text}")
    for why, arms in grouped(view.not_compared.items()).items():
        say(f"! Not compared: {some_of(arms, _MOST_NAMED)}. {why}")
    if len(view.arms) > 1:
        say()
        rows = [
            [one.arm, *wording.figures(view, one, view.primary), *wording.counts(one)]
            for one in view.arms
        ]
        columns = [
            "Arm",
            "Before",
            "After",
            view.measures[view.primary].name,
            "Shows",
            "Broken",
            "Fixed",
        ]
        print_table(columns, rows, right=[*columns[1:4], *columns[5:]])
    printed: dict[tuple[str, ...], str] = {}
    in_full = [one for one in view.arms if len(view.arms) == 1 or (one.before and one.after)]
    for one in in_full[:_MOST_IN_FULL]:
        say()
        _print_arm(view, one, printed)
    say()
    if rest := in_full[_MOST_IN_FULL:]:
        say(
            f"The items and edits of {count(len(rest), 'more arm')} are not shown. "
            f"Name one, as in {wording.command(view, '--arm', rest[0].arm)}."
        )
    if view.unchanged:
        state = "No previous run" if view.against == PREVIOUS else "The same run"
        say(f"{state}: {some_of(view.unchanged, _MOST_NAMED)}.")
    if view.arms or not view.not_compared:
        say(wording.basis(view) if view.arms else "There is nothing to compare.")


def _print_arm(view: DiffView, diff: ArmDiff, printed: dict[tuple[str, ...], str]) -> None:
    """Print one arm's changes in full.

    `printed` holds the edits shown so far, so that one shared by the arms of a matrix is shown
    once.
    """
    say(f"{diff.arm}: {wording.headline(view, diff)}")
    for name in diff.metrics:
        if name != view.primary:
            before, after, difference, direction = wording.figures(view, diff, name)
            shows = f": {direction}" * bool(direction)
            say(f"  {view.measures[name].heading} {before} → {after}, {difference}{shows}")
    for note in diff.notes:
        say(f"  {note}")
    if isinstance(diff.changes, Withheld):
        say(f"  Changed: {', '.join(diff.changed.value)} {withheld_words(diff.changes.category)}")
    for change in shown_or(diff.changes, []):
        first = printed.setdefault(tuple(change.lines), diff.arm) if change.lines else diff.arm
        say(f"  Changed: {change.summary}" + f", as in {first}" * (first != diff.arm))
        for line in change.lines or () if first == diff.arm else ():
            _print_diff_line(line)
    _print_items(view, "Broken", diff.n_broken, diff.broken.value, diff.broken_items)
    _print_items(view, "Fixed", diff.n_fixed, diff.fixed.value, diff.fixed_items)
    if first_item := next(iter([*diff.broken.value, *diff.fixed.value]), None):
        earlier = diff.earlier_name(view.against)
        flags = ("--goal", view.goal, "--arm", earlier, "--arm", diff.arm, "--item", first_item)
        say(f"  To read an item whole: {evh_command('inspect', *flags)}")


def _print_diff_line(line: str) -> None:
    click.secho(f"    {printable(line)}", fg={"+": "green", "-": "red"}.get(line[:1]))


def _print_items(
    view: DiffView, title: str, n: int | None, ids: Sequence[str], items: Sequence[ChangedItem]
) -> None:
    if not n:
        return
    say(f"  {title} ({n:,}):")
    for item in items:
        say(f"    {brief(item.item)}  {brief(item.input, _WIDTH)}")
        if item.label != Shown(None):
            say(f"      expected  {brief(item.label, _WIDTH)}")
        say(f"      before    {_answer(view, item.before)}")
        say(f"      after     {_answer(view, item.after)}")
        if shown_or(item.after.reason, None):
            say(f"      because   {brief(item.after.reason, _WIDTH)}")
    if n_more := len(ids) - len(items):
        say(f"    … and {n_more:,} more. `--limit {len(ids)}` shows them all.")
    if n_hidden := n - len(ids):
        say(f"    {wording.unnamed(n_hidden)}")


def _answer(view: DiffView, answer: AnswerInRun) -> str:
    text = f"(failed: {answer.error})" if answer.error else brief(answer.output, _WIDTH)
    return f"{wording.score(view, answer)}{text}"
