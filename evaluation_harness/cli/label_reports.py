"""Messages about label conflicts and mistakes, shared by the dataset and label commands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import click

from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.labels.answers import answer_text
from evaluation_harness.labels.merging import Merged
from evaluation_harness.store.conditions import near_spellings
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.sheets import SheetRecord, sheet_record_file
from evaluation_harness.tables.cells import is_sheet_error
from evaluation_harness.text.phrasing import count, listed, some_of

MOST_QUOTED = 10
_MOST_CHOICES_SAID = 12
_LONGEST_ANSWER = 60


def sets_named(labels: Sequence[str], more: Sequence[str]) -> list[str]:
    """Return the set names from `--labels A --labels B`, `--labels A B` or `--labels A,B`."""
    if more and len(labels) > 1:
        raise click.UsageError("Write `--labels A B` or `--labels A --labels B`, not a mixture.")
    return [one for given in (*labels, *more) for one in given.split(",")]


def report_conflicts(merged: Merged, most: int | None = MOST_QUOTED) -> None:
    """Print the conflicts between merged label sets, with the unsettled ones first.

    Under EVH_PUBLIC they are only counted.
    """
    report_reordered(merged.n_reordered)
    if not (conflicts := sorted(merged.conflicts, key=lambda one: one.winner is not None)):
        return
    n_open = len(merged.unsettled)
    outcome = {
        "first": "In each, the first set wins.",
        "majority": f"A majority settles {len(conflicts) - n_open:,}."
        + f" There is a tie, or no majority, in {n_open:,}." * bool(n_open),
        "unanimous": "Each is left unlabelled.",
    }
    say(f"{count(len(conflicts), 'conflict')} between label sets. {outcome[merged.rule]}")
    if is_public():
        return
    for one in conflicts[:most]:
        said = {row["set"]: answer_text([row], as_calls=merged.as_calls) for row in one.offers}
        result = ""
        if merged.rule == "majority":
            taken = one.winner and brief_answer(said[one.winner["set"]])
            result = f" (majority: {taken})" if taken else " (no majority: unlabelled)"
        say(f"  {one.offers[0]['item']}: {who_says_what(said)}{result}")
    if most is not None and len(conflicts) > most:
        say(f"  … and {len(conflicts) - most:,} more.")


def report_reordered(n_items: int) -> None:
    if n_items:
        say(
            f"On {count(n_items, 'item')} the sets list the same labels in another order or with "
            "repeats. That is a conflict only once a goal reads them with `tool_calls`."
        )


def who_says_what(answers: Mapping[str, str]) -> str:
    return "; ".join(f"{name} says {brief_answer(text)}" for name, text in answers.items())


def brief_answer(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_ANSWER else f"{line[: _LONGEST_ANSWER - 1]}…"


def warn_of_slips(rows: Sequence[LabelRow]) -> None:
    """Warn about likely mistakes: empty lists, variant spellings and spreadsheet errors."""
    if number := sum(not row["labels"] for row in rows):
        warn(
            f"The label of {count(number, 'item')} is an empty list. To `tool_calls` that means "
            "no call, and to other measures no label."
        )
    labels = [label for row in rows for label in row["labels"] if isinstance(label, str)]
    if variants := near_spellings(labels):
        quoted = "" if is_public() else f", such as {listed(map(repr, variants[0]))}"
        warn(
            f"Some labels differ only by letter case or spacing{quoted}. They are kept as they are."
        )
    if number := sum(map(is_sheet_error, labels)):
        warn(f"Kept {count(number, 'label')} that a spreadsheet wrote as an error, such as #N/A.")


def choices_in_words(choices: Iterable[str]) -> str:
    """List the labels that a labeller may choose from, or the first few of many."""
    return some_of([f"`{choice}`" for choice in choices], _MOST_CHOICES_SAID)


def record_reminder(project: Project, record: SheetRecord) -> str:
    """Say where a sheet's record is, and why it must be kept."""
    file = project.relative(sheet_record_file(project, record))
    return f"Its record is {file}. Commit that: `label-import` needs it."
