"""Format an item and its answers for the terminal, in full or with one line for each answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import click

from evaluation_harness.cli.outline import Lines, heading, labelled, one_line
from evaluation_harness.cli.ranking_report import Grades, entries_in, grades_shown, ranked_lines
from evaluation_harness.cli.terminal import brief, withheld_words
from evaluation_harness.cli.transcript_report import transcript_lines
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.items.answers import AnswerView
from evaluation_harness.views.items.board_items import ItemRecord
from evaluation_harness.views.items.wording import score_words, tally_words, usage_words
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld

Measures = Mapping[str, MeasureView]

_LINE = 160
_SCORER_FAULTS = ("scorer_error", "unreadable_reply", "not_a_number", "out_of_range")
_VERDICT_COLOURS = {"✓": "green", "✗": "red"}


def whole_item(item: ItemRecord, measures: Measures) -> Lines:
    told: dict[str, str] = {}
    grades = {name: grades_shown(item.label, m) for name, m in measures.items() if m.ranks_ids}
    yield heading(f"Item {brief(item.item, None)}")
    for name, value in _item_parts(item):
        yield from _part(f"{name}:", value, 1)
    for arm, answers in _by_arm(item):
        yield ""
        yield heading(f"━━ {arm}{_tally(answers, measures)}")
        for answer in answers:
            yield from [""] * (len(answers) > 1)
            yield from _whole_answer(answer, _name(answer, answers), measures, told, grades)


def brief_item(item: ItemRecord, measures: Measures) -> Lines:
    is_named = isinstance(item.item, Shown)
    yield heading(f"Item {brief(item.item, None)}" if is_named else "An unnamed item")
    for name, value in _item_parts(item):
        if isinstance(value, Shown) or (is_named and name in ("input", "reference")):
            yield one_line(f"  {name}: {brief(value, _LINE)}")
    for arm, answers in _by_arm(item):
        if len(answers) > 1:
            yield one_line(f"  {arm}{_tally(answers, measures)}")
        for answer in answers:
            start = f"    #{answer.replicate + 1}" if len(answers) > 1 else f"  {one_line(arm)}:"
            scores = ", ".join(f"{n} {words}" for n, words in _scores(answer, measures).items())
            said = brief(answer.error_detail if answer.error else answer.output, _LINE)
            if answer.error and not said.startswith(answer.error):
                said = f"{answer.error}: {said}" if said else answer.error
            yield f"{start} {scores}" + (f" → {one_line(said)}" if said and is_named else "")
            for name, extra in [("artifacts", answer.artifacts), *_notes(answer)]:
                if isinstance(extra, Shown) and extra.value not in (None, "", {}):
                    yield one_line(f"      {name}: {brief(extra, _LINE)}")


def _item_parts(item: ItemRecord) -> list[tuple[str, Guarded[Any]]]:
    parts = [("input", item.input), ("reference", item.label), ("note", item.note)]
    parts += [("url", item.url), *item.fields.items()]
    return [(name, value) for name, value in parts if value != Shown(None)]


def _by_arm(item: ItemRecord) -> Iterator[tuple[str, list[AnswerView]]]:
    return ((arm, list(own)) for arm, own in groupby(item.answers, lambda answer: answer.arm))


def _name(answer: AnswerView, answers: Sequence[AnswerView]) -> str:
    return f"{answer.arm} #{answer.replicate + 1}" if len(answers) > 1 else answer.arm


def _tally(answers: Sequence[AnswerView], measures: Measures) -> str:
    tallies = [
        f"{name} {score_words(measure, answers[0].scores[name])}"
        if measure.of
        else f"{name} {tally_words(measure, [one.scores.get(name, 'unknown') for one in answers])}"
        for name, measure in measures.items()
        if measure.type != "usage" and any(name in one.scores for one in answers)
    ]
    return f": {'; '.join(tallies)}" if tallies and len(answers) > 1 else ""


def _scores(answer: AnswerView, measures: Measures) -> dict[str, str]:
    own = {n: score for n, score in answer.scores.items() if measures[n].type != "usage"}
    # A pass^k belongs to the item and not to one answer, so it is shown beside the arm's name.
    words = {n: score_words(measures[n], score) for n, score in own.items() if not measures[n].of}
    return {n: click.style(text, fg=_VERDICT_COLOURS.get(text[0])) for n, text in words.items()}


def _notes(answer: AnswerView) -> Iterator[tuple[str, Guarded[Any]]]:
    yield from ((f"extracted for {name}", part) for name, part in answer.extracted.items())
    yield from ((f"reason for {name}", text) for name, text in answer.rationales.items())
    yield from ((f"error in {name}", text) for name, text in answer.scorer_errors.items())


def _whole_answer(
    answer: AnswerView,
    name: str,
    measures: Measures,
    told: dict[str, str],
    grades: Mapping[str, Grades],
) -> Lines:
    """Yield the lines of one answer in full.

    `grades` holds the relevance grades of each measure that ranks ids.
    """
    of_whole = next((own for key, own in grades.items() if key not in answer.extracted), None)
    if answer.error:
        yield from labelled(f"{name} has no answer:", answer.error, 0, bold=True, fg="red")
    elif answer.output == Shown(None):
        yield f"{heading(f'{name} →')} (no output)"
    elif of_whole is not None and (entries := entries_in(answer.output)):
        yield heading(f"{name} →")
        yield from ranked_lines(entries, of_whole, 1)
    else:
        yield from _part(f"{name} →", answer.output, 0, bold=True)
    if answer.error or isinstance(answer.error_detail, Shown):
        yield from _part("error:", answer.error_detail, 1)
    for measure, words in _scores(answer, measures).items():
        yield f"  {one_line(measure)}: {words}"
        part = answer.extracted.get(measure)
        if measure in grades and part is not None and (entries := entries_in(part)):
            yield from ranked_lines(entries, grades[measure], 2)
        elif isinstance(part, Shown):
            yield from _part("extracted:", part, 2)
        yield from _part("reason:", answer.rationales.get(measure, Shown(None)), 2)
        error = answer.scorer_errors.get(measure, Shown(None))
        if isinstance(error, Shown) or answer.scores[measure] in _SCORER_FAULTS:
            yield from _part("error:", error, 2)
    # An earlier release's copy has cost and latency only among the scores.
    numbers = {n: score for n, score in answer.scores.items() if not isinstance(score, str)}
    spent = {n: score for n, score in numbers.items() if measures[n].type == "usage"}
    if usage := usage_words(spent | answer.usage):
        yield f"  usage: {', '.join(usage)}"
    yield from _part("artifacts:", answer.artifacts, 1)
    if isinstance(answer.transcript, Withheld):
        yield from _part("transcript:", answer.transcript, 1)
    elif answer.transcript.value:
        yield from transcript_lines(answer.transcript.value, name, told)


def _part(label: str, part: Guarded[Any], depth: int, **style: Any) -> Lines:
    if isinstance(part, Withheld):
        yield from labelled(label, withheld_words(part.category), depth, **style)
    elif part.value is not None:
        yield from labelled(label, part.value, depth, **style)
