"""Measures how well label sets agree with each other, on items' labels or on outputs' grades."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import JsonValue

from evaluation_harness.extraction.grades import outcome_of, score_of, worth_of_word
from evaluation_harness.labels.answers import (
    AcceptedAnswers,
    answer_text,
    answers_in,
    are_calls,
    differ_as_calls,
)
from evaluation_harness.labels.kappa import cohens_kappa, fleiss_kappa
from evaluation_harness.store.conditions import loosely, value_text
from evaluation_harness.store.content import read_rows_of_each
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import LabelSet
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow

Compared = Literal["items", "outputs"]
KappaMethod = Literal["cohen", "fleiss"]


class Subject(NamedTuple):
    """The thing that is labelled: an item, or one output for it, whichever arms gave it."""

    item: str
    output_sha256: str = ""
    baseline_run: str = ""
    """For a comparison: the run whose output this one was compared with."""


class Vote(NamedTuple):
    """One label set's answer for a subject, with a row for each arm that gave the output."""

    answer: AcceptedAnswers
    rows: list[LabelRow]


@dataclass(frozen=True)
class Overlap:
    """Several label sets' answers side by side, with their agreement and conflicts.

    The agreement figures need at least one subject in `shared`.
    """

    compared: Compared
    names: list[str]
    votes: Mapping[Subject, Mapping[str, Vote]]
    """Each subject's votes by the label set's name, with the subjects in dataset order."""
    as_calls: bool = False
    """Whether a list of labels is read as expected tool calls, not as several right answers."""
    people: Mapping[str, str] = field(default_factory=dict)
    """For each label set that a person made: that person, by the set's name."""
    passing: float = 1.0
    """The numeric grade that counts as the same answer as `pass`."""

    @cached_property
    def shared(self) -> dict[Subject, Mapping[str, Vote]]:
        """The subjects that at least two sets label."""
        return {subject: own for subject, own in self.votes.items() if len(own) > 1}

    @cached_property
    def conflicts(self) -> dict[Subject, Mapping[str, Vote]]:
        return {subject: own for subject, own in self.shared.items() if _differ(own.values())}

    @cached_property
    def sets(self) -> list[str]:
        """The names of the label sets that share a subject with another set."""
        return [name for name in self.names if any(name in own for own in self.shared.values())]

    @property
    def n_items(self) -> int:
        return len({subject.item for subject in self.shared})

    @property
    def n_outputs(self) -> int | None:
        return len(self.shared) if self.compared == "outputs" else None

    @property
    def agreement(self) -> float:
        """The share of the shared subjects that get one answer from every set that labels them."""
        return (len(self.shared) - len(self.conflicts)) / len(self.shared)

    @property
    def kappa_method(self) -> KappaMethod:
        return "cohen" if len(self.sets) == 2 else "fleiss"

    @cached_property
    def kappa(self) -> float | None:
        shared = self.shared.values()
        if self.kappa_method == "fleiss":
            return fleiss_kappa([[vote.answer for vote in own.values()] for own in shared])
        a, b = self.sets
        return cohens_kappa([(own[a].answer, own[b].answer) for own in shared])

    @cached_property
    def settling_sets(self) -> list[str]:
        """The sets that label only the others' conflicts, and so are not a sample of the work."""
        return [name for name in self.sets if self._only_settles(name)]

    @cached_property
    def open_conflicts(self) -> dict[Subject, Mapping[str, Vote]]:
        """The conflicts to which the settling sets give no single answer."""
        return {
            subject: own
            for subject, own in self.conflicts.items()
            if len({own[name].answer for name in self.settling_sets if name in own}) != 1
        }

    def n_overruled(self, settling: str, order: Sequence[str]) -> int:
        """Count a settling set's answers that would be lost if the first set in `order` won."""
        settled = (own for own in self.votes.values() if settling in own)
        firsts = ((own, next((name for name in order if name in own), None)) for own in settled)
        return sum(
            own[first].answer != own[settling].answer
            for own, first in firsts
            if first and first not in self.settling_sets
        )

    @cached_property
    def sets_of_one_person(self) -> list[list[str]]:
        """For each person who labelled the same subject in several sets, those sets."""
        by_person: dict[str, list[str]] = {}
        for name in (name for name in self.sets if name in self.people):
            by_person.setdefault(loosely(self.people[name]), []).append(name)
        found = (self.among(names).sets for names in by_person.values() if len(names) > 1)
        return [names for names in found if names]

    @cached_property
    def sets_with_notes(self) -> set[str]:
        """The names of the sets that have a note on at least one conflict."""
        votes = (one for own in self.conflicts.values() for one in own.items())
        return {name for name, vote in votes if any("note" in row for row in vote.rows)}

    @property
    def n_reordered(self) -> int:
        """How many items the sets agree on, but would not if their lists were read as calls."""
        agreed = (own for one, own in self.shared.items() if one not in self.conflicts)
        if self.as_calls or self.compared == "outputs":
            return 0
        return sum(differ_as_calls(vote.rows[0] for vote in own.values()) for own in agreed)

    def among(self, names: Collection[str]) -> Overlap:
        """Return the overlap of only the named label sets."""
        votes = {
            subject: kept
            for subject, own in self.votes.items()
            if (kept := {name: vote for name, vote in own.items() if name in names})
        }
        return replace(self, names=[name for name in self.names if name in names], votes=votes)

    def text_of(self, vote: Vote) -> str:
        """Return a vote's answer as the labeller wrote it."""
        return answer_text(vote.rows, as_calls=self.as_calls)

    def labels_only_conflicts(self, name: str) -> bool:
        """Return whether the other sets disagree on every subject that this one labels."""
        return name in self.sets and all(
            _differ([vote for other, vote in own.items() if other != name])
            for own in self.votes.values()
            if name in own
        )

    def _only_settles(self, name: str) -> bool:
        is_partial = any(name not in own for own in self.shared.values())
        return is_partial and self.labels_only_conflicts(name)


def read_overlaps(
    project: Project,
    dataset: Dataset,
    sets: Sequence[LabelSet],
    entries: Sequence[Entry],
    passing: float = 1.0,
) -> dict[Compared, Overlap]:
    """Read label sets into two overlaps: one of items' labels, and one of outputs' grades."""
    each = read_rows_of_each(project, sets, entries, with_empty_lists=True)
    rows = {one.provenance.set: own for one, own in zip(sets, each, strict=True)}
    of_items = [row for own in rows.values() for row in own if "arm" not in row]
    as_calls = are_calls(project, dataset, of_items)
    gathered: dict[Subject, dict[str, list[LabelRow]]] = {}
    for name, own in rows.items():
        for row in (row for row in own if row["labels"] or as_calls):
            subject = Subject(
                row["item"], row.get("output_sha256", ""), row.get("baseline_run", "")
            )
            gathered.setdefault(subject, {}).setdefault(name, []).append(row)
    places = {entry["item"]: at for at, entry in enumerate(entries)}
    votes: dict[Compared, dict[Subject, dict[str, Vote]]] = {"items": {}, "outputs": {}}
    for subject in sorted(gathered, key=lambda one: (places[one.item], one)):
        votes["outputs" if subject.output_sha256 else "items"][subject] = {
            name: Vote(_answer(own, as_calls, passing), own)
            for name, own in gathered[subject].items()
        }
    people = {s.provenance.set: s.provenance.by for s in sets if s.provenance.source == "person"}
    return {
        compared: Overlap(
            compared, list(rows), own, as_calls and compared == "items", people, passing
        )
        for compared, own in votes.items()
    }


def _differ(votes: Collection[Vote]) -> bool:
    return len({vote.answer for vote in votes}) > 1


def _answer(rows: Sequence[LabelRow], as_calls: bool, passing: float) -> AcceptedAnswers:
    if "arm" not in rows[0]:
        return answers_in(rows[0], as_calls=as_calls)
    return frozenset(grade_of(label, passing) for row in rows for label in row["labels"])


def grade_of(label: JsonValue, passing: float) -> str:
    """Normalize a grade, so that all spellings that a measure reads alike become one.

    This does not depend on the measure's range.
    """
    for score in (worth_of_word(label, passing), outcome_of(label), score_of(label, UNIT_RANGE)):
        if score is not None:
            return value_text(score)
    return loosely(value_text(label))
