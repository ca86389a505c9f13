"""Where an arm's answers differ from the labels, counted only from what the guard showed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.text.graphemes import shortened
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.profile import LONGEST_VALUE
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Guarded, Name, Shown, Withheld

MOST_MATRIX_LABELS = 12
MOST_CONFUSIONS = 15
_ITEMS_A_CLASS = 2
NOTHING_FOUND = "(nothing found)"

_Accepted = list[tuple[str, ...]]


@dataclass(frozen=True)
class Confusion:
    """Label against output. With few of both, every cell; otherwise the commonest mistakes."""

    labels: list[str]
    outputs: list[str]
    matrix: list[list[int]]
    mistakes: list[tuple[str, str, int]]
    measure: Name | None = None
    """The one whose parts of the outputs and labels these are. None for the wholes."""


def confusions_in(
    goal: GoalView, items: Items, arms: Mapping[str, ArmAnswers]
) -> dict[str, Guarded[list[Confusion]]]:
    """For each arm: one for each part that a measure reads, or else one for the whole outputs.

    There is none where the answers are no choice among the labels, as free text is not.
    """
    labels = items.labels
    is_scored_here = {m.type for m in goal.measures.values()} - {"imported", "usage", "roc_auc"}
    if isinstance(labels, Withheld) and (goal.reference or (is_scored_here and items.ids.value)):
        return dict.fromkeys(arms, labels)
    if not (is_scored_here and items.ids.value):
        return {name: Shown([]) for name in arms}
    accepted = _as_text(labels.value) if isinstance(labels, Shown) else []
    return {name: _confusions(goal, accepted, arm) for name, arm in arms.items()}


def _confusions(goal: GoalView, accepted: _Accepted, arm: ArmAnswers) -> Guarded[list[Confusion]]:
    if isinstance(arm.outputs.outputs, Withheld):
        return arm.outputs.outputs
    found: list[Confusion] = []
    for measure, notes in arm.notes.items():
        if isinstance(notes.expected, Shown):
            texts = arm.texts
            if isinstance(notes.extracted, Shown):
                parts, failed = notes.extracted.value, arm.outputs.failures
                texts = [
                    "" if at in failed else value_text(parts.get(at, NOTHING_FOUND))
                    for at in range(len(texts))
                ]
            one = _confusion(_as_text(notes.expected.value), texts, arm, goal, measure)
            if one and all(replace(other, measure=None) != one for other in found):
                found.append(replace(one, measure=measure))
    whole = None if found else _confusion(accepted, arm.texts, arm, goal, goal.primary)
    return Shown([whole] if whole else found)


def _as_text(labels: Sequence[Sequence[JsonValue] | None]) -> _Accepted:
    return [tuple(map(value_text, own or ())) for own in labels]


def _is_match(goal: GoalView, measure: str) -> bool:
    return goal.measures[measure].type in ("exact_match", "macro_f1")


def _pairs(
    labels: _Accepted, texts: list[str], arm: ArmAnswers, goal: GoalView, measure: str
) -> Counter[tuple[tuple[str, ...], str]]:
    """A spelling that an exact match passes for a label counts as that label on every item."""
    column, step = arm.columns.get(measure), arm.replicates
    is_match = _is_match(goal, measure)
    passed = (column.values == 1).ravel().tolist() if column and is_match else [False] * len(texts)
    counts: Counter[tuple[tuple[str, ...], str, bool]] = Counter()
    for replicate in range(step):
        counts.update(zip(labels, texts[replicate::step], passed[replicate::step], strict=False))
    pairs: Counter[tuple[tuple[str, ...], str]] = Counter()
    meant = {given: own[0] for own, given, is_right in counts if is_right and len(own) == 1}
    for (accepted, given, is_right), n in counts.items():
        label = meant.get(given, given)
        if accepted:
            pairs[accepted, accepted[0] if is_right and label not in accepted else label] += n
    return pairs


def _confusion(
    labels: _Accepted, texts: list[str], arm: ArmAnswers, goal: GoalView, measure: str
) -> Confusion | None:
    known, pairs = set[str]().union(*labels), _pairs(labels, texts, arm, goal, measure)
    is_choice = 2 * sum(n for (_, given), n in pairs.items() if given in known) >= pairs.total()
    # However badly an arm does, labels that an exact match reads are classes if they repeat.
    is_choice |= _is_match(goal, measure) and _ITEMS_A_CLASS * len(known) <= sum(map(bool, labels))
    if not pairs or not is_choice or max(map(len, known)) > LONGEST_VALUE:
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
        return Confusion([], [], [], mistakes)
    matrix = [[pairs[accepted, given] for given in columns] for accepted in rows]
    headings = [shortened(given, LONGEST_VALUE) for given in columns]
    return Confusion([" or ".join(row) for row in rows], headings, matrix, mistakes)
