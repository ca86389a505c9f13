"""Count which labels an arm confuses with which answers, using only text that the guard showed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, repeat

from pydantic import JsonValue

from evaluation_harness.decisions.board import CODE
from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.graphemes import shortened
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.profile import LONGEST_VALUE
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Name, Shown, Withheld, shown_or

MOST_MATRIX_LABELS = 12
MOST_CONFUSIONS = 15
_ITEMS_A_CLASS = 2
NOTHING_FOUND = "(nothing found)"

_Accepted = list[tuple[str, ...]]
_Pairs = Counter[tuple[tuple[str, ...], str]]


@dataclass(frozen=True)
class Confusion:
    """A count of an arm's outputs against the labels.

    With few labels and outputs it has a full confusion matrix, and otherwise only the most common
    mistakes.
    """

    labels: list[str]
    outputs: list[str]
    matrix: list[list[int]]
    mistakes: list[tuple[str, str, int]]
    measure: Name | None = None
    """The measure whose extracted parts were counted, or None for whole outputs and labels."""
    n_more_mistakes: int = 0
    """The number of rarer kinds of mistake that are left out, if there is no matrix."""


@dataclass(frozen=True)
class MistakenRows:
    """The items that an arm got wrong, grouped by the kind of mistake."""

    rows: dict[tuple[str, str], list[int]]
    """The items' rows by label and wrong answer, with the most common pair first."""
    measure: Name | None
    member: str | None = None
    """If the outputs are objects, the key whose value is the chosen label."""


@dataclass(frozen=True)
class _Reading:
    """An arm's answers beside the labels, as a measure reads them."""

    measure: str
    is_of_parts: bool
    labels: _Accepted
    texts: list[str]


def confusions_in(
    goal: GoalView, items: Items, arms: Mapping[str, ArmAnswers]
) -> dict[str, Guarded[list[Confusion]]]:
    """Return each arm's confusions: one for each part that a measure reads, or one for the whole.

    There is none if the answers are not a choice among the labels, as with free text.
    """
    accepted = _accepted(goal, items)
    if isinstance(accepted, Withheld):
        return dict.fromkeys(arms, accepted)
    if accepted is None:
        return {name: Shown([]) for name in arms}
    return {name: _confusions(goal, accepted, arm) for name, arm in arms.items()}


def mistaken_rows(goal: GoalView, items: Items, arm: ArmAnswers) -> Guarded[MistakenRows | None]:
    """Return the items behind each of an arm's confusions.

    Answers are read as the primary measure reads them, if it reads a part. An answer that passes
    the measure is not a mistake, however it is spelt.
    """
    accepted = _accepted(goal, items)
    if accepted is None or isinstance(accepted, Withheld):
        return Shown(None) if accepted is None else accepted
    if isinstance(arm.outputs.outputs, Withheld):
        return arm.outputs.outputs
    parts = sorted(_parts_read(arm), key=lambda one: one.measure != goal.primary)
    for read in [*parts, _Reading(goal.primary, False, accepted, arm.texts)]:
        if _has_classes(read, arm, goal):
            measure = read.measure if read.is_of_parts else None
            return Shown(MistakenRows(_wrong_rows(read, arm, goal), measure))
    choices = {
        key: read
        for key, read in _members_read(arm, goal, accepted)
        if _has_classes(read, arm, goal)
    }
    # Without a best score, nothing says which member the measure reads.
    if not choices or (len(choices) > 1 and not goal.measures[goal.primary].range):
        return Shown(None)
    key = min(choices, key=lambda key: _n_against_scores(choices[key], arm, goal))
    return Shown(MistakenRows(_wrong_rows(choices[key], arm, goal), None, key))


def _has_classes(read: _Reading, arm: ArmAnswers, goal: GoalView) -> bool:
    """Whether the labels are a set of classes, from which the answers choose.

    Short answers to open questions often equal a label too, but those labels do not repeat.
    """
    n_labelled = sum(map(bool, read.labels))
    most = max(n_labelled // _ITEMS_A_CLASS, MOST_MATRIX_LABELS)
    return len(set(read.labels) - {()}) <= most and _is_choice(read, _pairs(read, arm, goal), goal)


def _members_read(
    arm: ArmAnswers, goal: GoalView, accepted: _Accepted
) -> Iterator[tuple[str, _Reading]]:
    """Yield a reading for each key that most outputs have, if the outputs are objects."""
    outputs = shown_or(arm.outputs.outputs, [])[: len(arm.texts)]
    objects = [one if isinstance(one, dict) else {} for one in outputs]
    for key, n in Counter(key for one in objects for key in one).items():
        if 2 * n >= len(objects):
            texts = [value_text(one.get(key)) for one in objects]
            yield key, _Reading(goal.primary, False, accepted, texts)


def _n_against_scores(read: _Reading, arm: ArmAnswers, goal: GoalView) -> int:
    """Count the answers that match their label but lose points, or the other way round."""
    verdicts = enumerate(zip(read.texts, _passed(read, arm, goal), strict=False))
    return sum((text in read.labels[at // arm.replicates]) != won for at, (text, won) in verdicts)


def _accepted(goal: GoalView, items: Items) -> _Accepted | Withheld | None:
    """Return each named item's labels, or None if no measure compares outputs with labels."""
    labels = items.labels
    is_scored_here = {m.type for m in goal.measures.values()} - {"imported", "usage", "roc_auc"}
    if isinstance(labels, Withheld) and (goal.reference or (is_scored_here and items.ids.value)):
        return labels
    if not (is_scored_here and items.ids.value):
        return None
    return _as_text(labels.value) if isinstance(labels, Shown) else []


def _confusions(goal: GoalView, accepted: _Accepted, arm: ArmAnswers) -> Guarded[list[Confusion]]:
    if isinstance(arm.outputs.outputs, Withheld):
        return arm.outputs.outputs
    found: list[Confusion] = []
    for read in _parts_read(arm):
        one = _confusion(read, arm, goal)
        if one and all(replace(other, measure=None) != one for other in found):
            found.append(replace(one, measure=read.measure))
    if found:
        return Shown(found)
    whole = _confusion(_Reading(goal.primary, False, accepted, arm.texts), arm, goal)
    return Shown([whole] if whole else [])


def _parts_read(arm: ArmAnswers) -> Iterator[_Reading]:
    for measure, notes in arm.notes.items():
        if isinstance(notes.expected, Shown):
            texts = arm.texts
            if isinstance(notes.extracted, Shown):
                parts, failed = notes.extracted.value, arm.outputs.failures
                texts = [
                    "" if at in failed else value_text(parts.get(at, NOTHING_FOUND))
                    for at in range(len(texts))
                ]
            yield _Reading(measure, True, _as_text(notes.expected.value), texts)


def _as_text(labels: Sequence[Sequence[JsonValue] | None]) -> _Accepted:
    return [tuple(map(value_text, own or ())) for own in labels]


def _is_match(goal: GoalView, measure: str) -> bool:
    return goal.measures[measure].type in ("exact_match", "macro_f1")


def _passed(read: _Reading, arm: ArmAnswers, goal: GoalView) -> list[bool]:
    """For each answer, whether it matched, or else got the best score that the measure gives."""
    column, measure = arm.columns.get(read.measure), goal.measures[read.measure]
    if not column or not measure.range:
        return [False] * len(read.texts)
    best = 1 if _is_match(goal, read.measure) else measure.range[measure.better == "higher"]
    return list((column.values == best).ravel().tolist())


def _counted(
    read: _Reading, arm: ArmAnswers, goal: GoalView
) -> tuple[Counter[tuple[tuple[str, ...], str, bool]], dict[str, str]]:
    """Count answers by labels, text and exact-match verdict, and map spellings to labels.

    A spelling that an exact match passes for a label counts as that label on every item.
    """
    step, texts = arm.replicates, read.texts
    passed = _passed(read, arm, goal) if _is_match(goal, read.measure) else [False] * len(texts)
    counts: Counter[tuple[tuple[str, ...], str, bool]] = Counter()
    column = next(iter(arm.columns.values()), None)
    for at in range(step):
        answers = zip(read.labels, texts[at::step], passed[at::step], strict=False)
        # An item that a stopped run never reached was not answered wrongly.
        reached = (column.gaps[:, at] != CODE["not_reached"]).tolist() if column else repeat(True)
        counts.update(compress(answers, reached))
    return counts, {given: own[0] for own, given, is_right in counts if is_right and len(own) == 1}


def _pairs(read: _Reading, arm: ArmAnswers, goal: GoalView) -> _Pairs:
    counts, meant = _counted(read, arm, goal)
    pairs: _Pairs = Counter()
    for (accepted, given, is_right), n in counts.items():
        label = meant.get(given, given)
        if accepted:
            pairs[accepted, accepted[0] if is_right and label not in accepted else label] += n
    return pairs


def _wrong_rows(
    read: _Reading, arm: ArmAnswers, goal: GoalView
) -> dict[tuple[str, str], list[int]]:
    _, meant = _counted(read, arm, goal)
    found: dict[tuple[str, str], dict[int, None]] = {}
    for at, (text, is_right) in enumerate(zip(read.texts, _passed(read, arm, goal), strict=False)):
        row, given = at // arm.replicates, meant.get(text, text)
        if (accepted := read.labels[row]) and not is_right and given not in accepted:
            pair = " or ".join(accepted), shortened(given, LONGEST_VALUE)
            found.setdefault(pair, {})[row] = None
    return {pair: list(found[pair]) for pair in sorted(found, key=lambda p: (-len(found[p]), p))}


def _is_choice(read: _Reading, pairs: _Pairs, goal: GoalView) -> bool:
    known, n_labelled = set[str]().union(*read.labels), sum(map(bool, read.labels))
    is_choice = 2 * sum(n for (_, given), n in pairs.items() if given in known) >= pairs.total()
    # However badly an arm does, labels that an exact match reads are classes if they repeat.
    is_choice |= _is_match(goal, read.measure) and _ITEMS_A_CLASS * len(known) <= n_labelled
    return bool(pairs) and is_choice and max(map(len, known)) <= LONGEST_VALUE


def _confusion(read: _Reading, arm: ArmAnswers, goal: GoalView) -> Confusion | None:
    known, pairs = set[str]().union(*read.labels), _pairs(read, arm, goal)
    if not _is_choice(read, pairs, goal):
        return None
    wrong = sorted(
        (-n, " or ".join(a), shortened(o, LONGEST_VALUE))
        for (a, o), n in pairs.items()
        if o not in a
    )
    mistakes = [(label, given, -n) for n, label, given in wrong[:MOST_CONFUSIONS]]
    rows = sorted({accepted for accepted, _ in pairs})
    columns = sorted(known) + sorted({given for _, given in pairs} - known)
    if max(len(rows), len(columns)) > MOST_MATRIX_LABELS:
        return Confusion([], [], [], mistakes, n_more_mistakes=len(wrong) - len(mistakes))
    matrix = [[pairs[accepted, given] for given in columns] for accepted in rows]
    headings = [shortened(given, LONGEST_VALUE) for given in columns]
    return Confusion([" or ".join(row) for row in rows], headings, matrix, mistakes)
