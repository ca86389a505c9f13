"""What is said about labels, by the dataset commands and the label commands alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.labels.sets import case_variants
from evaluation_harness.phrasing import count, listed
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.rows import LabelRow

_MOST_QUOTED = 10


def report_conflicts(conflicts: Sequence[Sequence[LabelRow]]) -> None:
    if not conflicts:
        return
    say(f"{count(len(conflicts), 'conflict')} between label sets. In each, the first set won.")
    if is_public():
        return
    for offers in conflicts[:_MOST_QUOTED]:
        said = (f"{r['set']} says {' or '.join(map(value_text, r['labels']))[:60]}" for r in offers)
        say(f"  {offers[0]['item']}: {'; '.join(said)}")
    if len(conflicts) > _MOST_QUOTED:
        say(f"  … and {len(conflicts) - _MOST_QUOTED:,} more.")


def warn_of_case(rows: Iterable[LabelRow]) -> None:
    if variants := case_variants(rows):
        quoted = "" if is_public() else f", such as {listed(map(repr, variants[0]))}"
        warn(f"Some labels differ only by letter case{quoted}. They are kept as they are.")
