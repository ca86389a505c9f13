"""The `macro_f1` measure. Its cells say right or wrong, and it stores the classes beside them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Literal

from pydantic import JsonValue

from evaluation_harness.extraction.normalizing import normalized
from evaluation_harness.extraction.numerals import decimal_as_extracted
from evaluation_harness.extraction.parts import members_of
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import is_same, is_same_normalized, plain
from evaluation_harness.scoring.measure import OutputMeasure, Settings
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, is_score
from evaluation_harness.stats.macro_f1 import NO_CLASS, UNANSWERED
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.measures import Statistic
from evaluation_harness.store.project import Project
from evaluation_harness.tables.cells import parsed

_SEVERAL_LABELS = "The item has several accepted labels, and macro F1 needs one class."
_TRUTHS = {"yes": "true", "no": "false"}
_FEWEST_TO_DOUBT = 20
_IN_NO_ARTICLE = re.compile(r"[^\W_anthe]")


class MacroF1(OutputMeasure):
    """Averages each class's F1 over the classes in the reference."""

    type: Literal["macro_f1"]
    better: Literal["higher"] = "higher"
    ignore_case: bool = False
    normalize: bool = False
    """Ignore case, punctuation, articles and spaces."""

    statistic: ClassVar[Statistic] = "macro_f1"
    needs_only_the_store: ClassVar[bool] = True
    scores_absent_part: ClassVar[bool] = True

    @property
    def is_pass_fail(self) -> bool:
        return True

    def scorer(self, project: Project) -> Scorer:
        return _MacroF1Scorer(self)

    def lenient_settings(self) -> list[Settings]:
        extracts: list[Settings] = [{"extract": "json"}, {"extract": "choice"}]
        return [{"ignore_case": True}, {"normalize": True}, *extracts]

    def matches(self, output: JsonValue, label: JsonValue) -> bool:
        """Whether `exact_match` would pass the output, with the same settings."""
        if self.normalize:
            return is_same_normalized(output, label)
        return is_same(output, label, self.ignore_case)

    def are_one(self, labels: Sequence[JsonValue]) -> bool:
        """Whether all of these labels match, and so name a single class."""
        return all(self.matches(labels[0], other) for other in labels[1:])

    def likenesses(self, value: JsonValue) -> list[str]:
        """Return lookup keys for a value. Two values that match always share a key."""
        if not self.normalize:
            return [_likeness(value)]
        inner = parsed(value)
        parts = [_letters(inner)] if isinstance(inner, dict | list) else []
        return [_likeness(value), *normalized(value_text(value)), *parts]

    def accepted(self, labels: Sequence[JsonValue]) -> Sequence[JsonValue]:
        """Return an item's labels as `exact_match` reads them.

        A list at `expected_path` is several labels.
        """
        return list(map(self.as_class, members_of(labels) if self.expected_path else labels))

    def as_class(self, value: JsonValue) -> JsonValue:
        """Return a value as a class. With `extract: number`, `$1,250` and `1250.0` are one."""
        number = decimal_as_extracted(value) if self.extract == "number" else None
        return value if number is None else float(number)

    def check_labels(self, labels: Sequence[JsonValue]) -> str | None:
        classes = _Classes(zip(labels), self).names if self.normalize else map(_likeness, labels)
        n_different = len(set(classes))
        if len(labels) < _FEWEST_TO_DOUBT or 2 * n_different <= len(labels):
            return None
        return (
            f"the {len(labels):,} labels make {n_different:,} classes, too many to measure each. "
            "If they are free text, use `exact_match` or `token_f1`."
        )


def _likeness(value: JsonValue) -> str:
    """Return a key that all values equal under `is_same` share. A few others share it too."""
    text = plain(parsed(value.strip() if isinstance(value, str) else value), ignore_case=True)
    return _TRUTHS.get(text, text)


def _letters(value: JsonValue) -> str:
    """Return the letters in a structure's texts that normalizing cannot remove, in fixed order."""
    if isinstance(value, dict | list):
        return "".join(sorted(map(_letters, value.values() if isinstance(value, dict) else value)))
    return "".join(_IN_NO_ARTICLE.findall(plain(value, True))) if isinstance(value, str) else ""


class _Classes:
    """The classes of the items that have one, numbered from the commonest.

    The numbers therefore tell nothing of the order of the items, and are the same for every arm.
    Labels that match are one class, and so are two that both match a third, as `email` and `e mail`
    match `e-mail`. A class is named by its commonest spelling.
    """

    def __init__(self, labels: Iterable[Sequence[JsonValue]], measure: MacroF1) -> None:
        self._measure = measure
        self._alike: dict[str, list[tuple[JsonValue, int]]] = {}
        only = [own[:1] if measure.are_one(own) else () for own in labels]
        spellings = {repr(own): own[0] for own in only if own}
        n_spelled = Counter(repr(own) for own in only if own)
        ranked = sorted(spellings, key=lambda one: (-n_spelled[one], one))
        joined = list(range(len(ranked)))

        def head(place: int) -> int:
            while joined[place] != place:
                place = joined[place]
            return place

        for place, label in enumerate(map(spellings.__getitem__, ranked)):
            heads = {place, *map(head, self._places(label))}
            for one in heads:
                joined[one] = min(heads)
            for likeness in measure.likenesses(label):
                self._alike.setdefault(likeness, []).append((label, place))
        sizes: Counter[int] = Counter()
        for place, spelling in enumerate(ranked):
            sizes[head(place)] += n_spelled[spelling]
        names = {place: value_text(spellings[ranked[place]]).strip() for place in sizes}
        order = sorted(sizes, key=lambda place: (-sizes[place], names[place]))
        codes = {place: code for code, place in enumerate(order)}
        self._codes = [codes[head(place)] for place in range(len(ranked))]
        of_spellings = dict(zip(ranked, self._codes, strict=True))
        self.names = [names[place] for place in order]
        self.of_items = [of_spellings.get(repr(own), NO_CLASS) for own in only]

    def named_by(self, output: JsonValue) -> int:
        places = self._places(output)
        return self._codes[min(places)] if places else NO_CLASS

    def _places(self, value: JsonValue) -> list[int]:
        """Return the ranks of the spellings that a value matches, where the commonest is 0."""
        alike = (one for key in self._measure.likenesses(value) for one in self._alike.get(key, ()))
        return [place for label, place in alike if self._measure.matches(value, label)]


class _MacroF1Scorer(Scorer):
    needs_reference = True
    pass_fail = True

    def __init__(self, measure: MacroF1) -> None:
        self._measure = measure

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return list(map(self._grade_one, cases))

    def class_names(self, labels: Iterable[Sequence[JsonValue]]) -> list[str]:
        return self._classes(labels).names

    def kept_beside(
        self, labels: Iterable[Sequence[JsonValue]], cases: Callable[[], Sequence[Case | Grade]]
    ) -> dict[str, object]:
        classes, answers = self._classes(labels), cases()
        replicates = len(answers) // len(classes.of_items)
        given = [
            self._given(answer, classes.of_items[place // replicates], classes)
            for place, answer in enumerate(answers)
        ]
        return {"classes": (classes.of_items, given)}

    def _classes(self, labels: Iterable[Sequence[JsonValue]]) -> _Classes:
        return _Classes(map(self._measure.accepted, labels), self._measure)

    def _grade_one(self, case: Case) -> Grade:
        output, labels = self._measure.as_class(case.output), self._measure.accepted(case.expected)
        if not self._measure.are_one(labels):
            return Explained("not_applicable", rationale=_SEVERAL_LABELS)
        return float(any(self._measure.matches(output, one) for one in labels))

    def _given(self, answer: Case | Grade, true: int, classes: _Classes) -> int:
        if true == NO_CLASS:
            return NO_CLASS
        if not isinstance(answer, Case):
            return NO_CLASS if is_score(answer) else UNANSWERED
        if self._grade_one(answer) == 1:
            return true
        named = classes.named_by(self._measure.as_class(answer.output))
        return NO_CLASS if named == true else named
