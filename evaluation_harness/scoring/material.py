"""Get the text for each placeholder in a judge's rubric from a case, and check that it exists."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from evaluation_harness.dotted import at_path, first_keys
from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.case import Case, CaseWithBadTranscript
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.scorer import Explained
from evaluation_harness.scoring.transcript_text import transcript_text
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.judge_measure import Judge, fields_on, is_of_answer, source_and_path
from evaluation_harness.text.phrasing import some_of
from evaluation_harness.text.spelling import suggest

_MOST_LISTED = 12


def text_of(case: Case, name: str) -> str:
    """Return the text for a placeholder. Call `lack_of` first to check that the case has it."""
    if name == "expected":
        return "\nor: ".join(map(value_text, case.expected))
    if name == "transcript":
        return transcript_text(case.transcript or ())
    return value_text(_value(case, name))


def lack_of(case: Case, names: Collection[str]) -> Explained | None:
    """Return the grade of a case that lacks something the judge must see, or else None.

    If the item lacks it, the item is left out for every arm. If the answer lacks it, the answer
    counts as unanswered. Otherwise an arm would gain by holding back the context of its worst
    answers.
    """
    for name in sorted(names, key=is_of_answer):
        value = _value(case, name)
        if not is_of_answer(name) and value in (None, ""):
            return Explained("not_applicable", f"the item has no `{name}`, so it is left out")
        if value is None:
            is_bad = isinstance(case, CaseWithBadTranscript) and name.startswith("transcript")
            lack = "'s transcript cannot be read" if is_bad else f" has no `{name}`"
            hint = f"the rubric's placeholder is `{{{name}}}`"
            if name.startswith("artifacts"):
                own = some_of(list(case.artifacts), _MOST_LISTED) or "none"
                hint += f", and the answer's artifacts are: {own}"
            return Explained("no_output", f"the answer{lack}, so it counts as unanswered", hint)
    return None


def check_items(judge: Judge, items: Items) -> None:
    """Raise if the judge reads a field, or a part of a field or of the input, that no item has."""
    dataset = items.dataset
    for name in judge.further_material:
        source, path = source_and_path(name)
        wholes: Iterable[Any]
        if source == "fields":
            check_field(name, dataset.dataset, dataset.fields)
            wholes = (entry["fields"] for entry in items.entries.values())
        elif source == "input":
            wholes = items.inputs.values()
        else:
            continue
        if all(_at(whole, path) in (None, "") for whole in wholes):
            problem = f"the judge reads `{{{name}}}`, which no item of `{dataset.dataset}` has"
            raise EvhError(problem, "Correct the path: `evh dataset-items` shows the items.")


def check_field(name: str, dataset: str, fields: Collection[str]) -> None:
    """Raise if the placeholder names a field that the dataset does not have."""
    source, path = source_and_path(name)
    if source == "fields" and not fields_on(path, fields):
        field = first_keys(path)[0][0]
        raise EvhError(
            f"the judge reads `{{{name}}}`, and the dataset `{dataset}` has no field `{field}`",
            suggest(field, fields) or "It has no fields at all.",
        )


def _value(case: Case, name: str) -> Any:
    source, path = source_and_path(name)
    return _at(getattr(case, source), path) if path else getattr(case, source)


def _at(whole: Any, path: str) -> Any:
    try:
        return at_path(whole, path)
    except LookupError:
        return None
