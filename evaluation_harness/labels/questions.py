"""Works out which question each set of grades answers, such as "is it right?" or "is it safe?".

`corrected` measures that share a label set ask the same question. A set answers the question that
its sheet was made for, or else the question of the measures that name it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

from evaluation_harness.labels.agreement import Compared, Overlap, read_overlaps
from evaluation_harness.store.content import read_label_rows
from evaluation_harness.store.datasets import Dataset, lineage
from evaluation_harness.store.goals import Goal, readable_goals
from evaluation_harness.store.labels import LabelSet, list_label_sets
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.sheets import GoalMeasure, cited_records

_Question = frozenset[str]
"""A question, identified by the label sets that its measures name."""


class Questions:
    """The questions asked by the goals on a dataset, or on one it inherits label sets from."""

    def __init__(self, project: Project, dataset: Dataset, entries: Sequence[Entry]) -> None:
        self._project, self._dataset, self._entries = project, dataset, entries
        self.made_for = cache(self._made_for)

    @cached_property
    def goals(self) -> dict[str, Goal]:
        line = [one.dataset for one in lineage(self._project, self._dataset)]
        return readable_goals(self._project, line)

    @cached_property
    def measures(self) -> dict[GoalMeasure, tuple[str, ...]]:
        """The label sets of each `corrected` measure."""
        return {
            GoalMeasure(goal=name, measure=key): measure.label_sets
            for name, goal in self.goals.items()
            for key, measure in goal.measures.items()
            if measure.label_sets
        }

    @cached_property
    def _sets(self) -> dict[str, LabelSet]:
        return list_label_sets(self._project, self._dataset)

    @cached_property
    def _every(self) -> list[_Question]:
        found: list[_Question] = []
        for sets in map(frozenset, self.measures.values()):
            joined = sets.union(*(one for one in found if one & sets))
            found = [*(one for one in found if not one & sets), joined]
        return found

    def answered_by(self, label_sets: Iterable[str]) -> set[_Question]:
        """Return the questions that these label sets answer, or none if nothing says which."""
        named: set[str] = set()
        for name in label_sets:
            if meant := self.made_for(name):
                named.update(*(self.measures[one] for one in meant))
            else:
                named.add(name)
        return {one for one in self._every if one & named}

    def may_answer(self, label_set: str, labels: Collection[str]) -> bool:
        """Return whether a measure with these `labels` has the label set, or could use it."""
        own = self.answered_by([label_set])
        return label_set in labels or not own or any(not one.isdisjoint(labels) for one in own)

    def grouped(self, label_sets: Iterable[str]) -> list[list[str]]:
        """Group label sets by the question that they answer.

        Sets with no known question join the only question if there is one, or else form their own
        group.
        """
        groups: dict[frozenset[_Question], list[str]] = {}
        for name in label_sets:
            groups.setdefault(frozenset(self.answered_by([name]) or self._every), []).append(name)
        return list(groups.values())

    def misplaced(self, labels: Collection[str]) -> dict[str, GoalMeasure]:
        """Map each set in a measure's `labels` that was made for another measure to that one.

        The other measure counts only if it lacks some of these `labels`.
        """
        return {
            name: meant[0]
            for name in labels
            if (meant := self.made_for(name))
            if not any(set(labels) <= set(self.measures[one]) for one in meant)
        }

    def measure_of(self, label_sets: Iterable[str]) -> GoalMeasure | None:
        """Return the measure that these label sets are for, if that needs saying.

        That is so when there are several questions and the sets answer just one. Of that question's
        measures, the one with the most sets is returned.
        """
        if len(self._every) < 2 or len(asked := self.answered_by(label_sets)) != 1:
            return None
        return max(self._measures_asking(asked), key=lambda one: len(self.measures[one]))

    def overlaps(self, sets: Sequence[LabelSet]) -> dict[Compared, Overlap]:
        """Return the sets' overlaps. `pass` equals 0 if lower is better in all their measures."""
        own = self._measures_asking(self.answered_by(one.provenance.set for one in sets))
        passing = {self.goals[one.goal].better_of(one.measure) for one in own} != {"lower"}
        return read_overlaps(self._project, self._dataset, sets, self._entries, float(passing))

    @cached_property
    def peoples_grades(self) -> list[Overlap]:
        """For each question that several people's sets answer, their grades side by side."""
        people = [name for name, one in self._sets.items() if one.provenance.source == "person"]
        groups = (group for group in self.grouped(people) if group[1:]) if people[1:] else ()
        return [self.overlaps([self._sets[name] for name in group])["outputs"] for group in groups]

    def n_overruled(self, labels: Sequence[str]) -> dict[str, int]:
        """For each set that settles conflicts, count its grades that these `labels` would lose."""
        every = ((name, one) for one in self.peoples_grades for name in one.settling_sets)
        return {name: n for name, one in every if (n := one.n_overruled(name, labels))}

    def _measures_asking(self, asked: Collection[_Question]) -> list[GoalMeasure]:
        return [one for one, sets in self.measures.items() if any(sets[0] in q for q in asked)]

    def _made_for(self, label_set: str) -> list[GoalMeasure]:
        """Return the measures that the records of the set's sheets name, if they still exist."""
        project, dataset = self._project, self._dataset
        if not self.measures or not (header := self._sets.get(label_set)):
            return []
        records = cited_records(project, dataset, read_label_rows(project, header, self._entries))
        named = dict.fromkeys(records[sheet].graded_for for sheet in sorted(records))
        return [one for one in named if one and one in self.measures]
