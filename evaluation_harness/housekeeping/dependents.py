"""Find everything that depends, directly or in turn, on the things that are to be removed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from evaluation_harness.errors import EvhError
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.housekeeping.targets import Kind, Removable
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.captures import list_captures
from evaluation_harness.store.content import read_entries, read_outputs
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judges import Validation, validation_files
from evaluation_harness.store.labels import LabelSet, Provenance, Reference
from evaluation_harness.store.roster import Roster
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.runs import Run
from evaluation_harness.store.stored import read_stored

_Graded = tuple[str, str, str]
"""An arm, an item, and the hash of the output that a person graded."""


class Dependents:
    """The things named for removal, and everything that cannot stay once they are gone."""

    def __init__(self, held: Holdings, named: Collection[Removable]) -> None:
        self._held, self._project = held, held.project
        self._outputs_of = cache(self._read_outputs)
        self.going: dict[Removable, Removable | None] = dict.fromkeys(named)
        """Each thing to remove, with what it depends on. None for those named, and their parts."""
        while found := self._next():
            for thing, cited in found.items():
                is_part = thing in self._parts and cited in named and cited.kind != "label set"
                self.going[thing] = None if is_part else cited

    def names(self, kind: Kind) -> set[str]:
        """Return the names of the things of this kind that would be removed."""
        return {thing.name for thing in self.going if thing.kind == kind}

    def goals(self) -> dict[str, Goal]:
        """Return the goals that stay."""
        return {n: goal for n, goal in self._held.goals.items() if n not in self.names("goal")}

    def lost_grades(self) -> Iterator[tuple[str, str, Removable]]:
        """Yield (goal, measure, label set) where a staying `corrected` measure would lose a set."""
        for name, goal in self.goals().items():
            datasets = [one for one in goal.datasets if one not in self.names("dataset")]
            for key, measure in goal.measures.items():
                sets = measure.label_sets if isinstance(measure, Corrected) else ()
                meant = {one for s in sets for on in datasets for one in self._set_meant(on, s)}
                yield from ((name, key, one) for one in sorted(meant) if one in self.going)

    @cached_property
    def roster(self) -> Roster:
        """The arms and runs that stay."""
        now, arms, runs = self._held.roster, self.names("arm"), self.names("run")
        staying = [run for run in now.runs if run.run not in runs]
        return Roster([arm for arm in now.authored if arm not in arms], staying)

    def loses(self, written: str, goal: Goal) -> bool:
        """Whether a name or a pattern in a goal or its policy would be left matching nothing."""
        before = self._held.roster

        def stands(roster: Roster) -> bool:
            return any(self._stands(roster, name) for name in roster.meant_by(written, goal))

        is_going = Removable("arm", before.split(written)[0]) in self.going
        return is_going or (stands(before) and not stands(self.roster))

    def _stands(self, roster: Roster, name: str) -> bool:
        before = self._held.roster
        arm, version = before.split(name)
        own = (run for run in before.runs if run.arm == arm)
        if version and len(pinned := [run for run in own if version[1:] in run.run]) == 1:
            return Removable("run", pinned[0].run) not in self.going or roster is before
        return arm in (roster.known if version else roster.nameable)

    def _next(self) -> dict[Removable, Removable]:
        pairs = (*self._citations, *self._ungrounded_grades())
        # The first reason that was found for a thing is the one that is given.
        new = [
            (one, cited) for one, cited in pairs if cited in self.going and one not in self.going
        ]
        return dict(reversed(new))

    @cached_property
    def _parts(self) -> set[Removable]:
        """The things that are removed with their owner without counting as dependents.

        These are trials, and the labels and gold that came with a table. None is work of its own.
        """
        held = self._held
        return {
            *(Removable("run", run.run) for run in held.runs if run.is_trial),
            *(
                Removable.of_labels(one)
                for one in held.label_sets
                if one.provenance.source == "table"
            ),
            *(revision_of(one) for one in held.references if one.promoted_at is None),
        }

    @cached_property
    def _citations(self) -> list[tuple[Removable, Removable]]:
        """The dependencies, as pairs in which the first thing cannot stay without the second."""
        return [*self._of_data(), *self._of_labels(), *self._of_arms_and_goals()]

    def _of_data(self) -> Iterator[tuple[Removable, Removable]]:
        for capture in list_captures(self._project):
            yield (
                Removable("capture", capture.capture),
                Removable("capture", capture.continues or ""),
            )
        for name, dataset in self._held.datasets.items():
            own, captures = Removable("dataset", name), {dataset.made_from.capture}
            yield own, Removable("dataset", dataset.made_from.parent or "")
            if self.names("capture"):
                entries = read_entries(self._project, dataset)
                captures.update(entry.get("origin", {}).get("capture") for entry in entries)
            yield from ((own, Removable("capture", one)) for one in sorted(filter(None, captures)))
        for run in self._held.runs:
            yield Removable("run", run.run), Removable("dataset", run.dataset)
            yield Removable("run", run.run), Removable("arm", run.arm)

    def _of_labels(self) -> Iterator[tuple[Removable, Removable]]:
        for label_set in self._held.label_sets:
            own, made = Removable.of_labels(label_set), label_set.provenance
            yield own, Removable("dataset", label_set.dataset)
            yield own, Removable("arm", made.arm or "")
            yield own, Removable("run", made.run or "")
            if label_set.from_outcomes:
                yield own, Removable("capture", label_set.from_outcomes.capture)
        for reference in self._held.references:
            own = revision_of(reference)
            yield own, Removable("dataset", reference.dataset)
            for made in reference.sets:
                yield from (
                    (own, one) for one in self._set_meant(reference.dataset, made.set, made)
                )
        for path in validation_files(self._project):
            own, found = (
                Removable("judge validation", path.stem),
                read_stored(self._project, path, Validation),
            )
            yield own, Removable("dataset", found.dataset)
            for name in found.label_sets:
                yield from ((own, one) for one in self._set_meant(found.dataset, name))

    def _of_arms_and_goals(self) -> Iterator[tuple[Removable, Removable]]:
        for name in self._held.roster.authored if self.names("capture") else ():
            with suppress(EvhError):  # An arm that cannot be read is at fault already.
                if recorded := ARMS.read(self._project, name).system.recorded:
                    yield Removable("arm", name), Removable("capture", recorded.capture)
        for name, goal in self._held.goals.items():
            yield Removable("goal", name), Removable("dataset", goal.dataset)
        for name, policy in self._held.policies.items():
            yield Removable("policy", name), Removable("goal", policy.goal)

    def _set_meant(
        self, dataset: str, name: str, made: Provenance | None = None
    ) -> list[Removable]:
        """Return the label set that a name refers to from a dataset, as a list of at most one.

        It is the nearest set of that name in the lineage, unless a farther one has the provenance
        `made`.
        """
        own = self._held.sets_by_name.get(name, {})
        sets = [own[member] for member in self._held.lineage_of(dataset) if member in own]
        meant = [one for one in sets if one.provenance == made] or sets
        return list(map(Removable.of_labels, meant[:1]))

    def _ungrounded_grades(self) -> Iterator[tuple[Removable, Removable]]:
        """Yield (label set, run) where a person's grades depend on a run that would be removed.

        They depend on a run that was their baseline, or that holds a graded output which no staying
        run holds. Grades from a recorded sheet are exempt from the latter as long as they grade
        another arm too.
        """
        for label_set, rows, lost in self._grades_at_stake():
            own = Removable.of_labels(label_set)
            on_sheets = {_graded(row) for row in rows if "sheet" in row}
            still_graded = {arm for arm, _, _ in on_sheets - lost}
            compared = {row.get("baseline_run") for row in rows}
            for run in self._going_runs():
                needed = lost - on_sheets if still_graded - {run.arm} else lost
                if run.run in compared or self._held_in([run], needed):
                    yield own, Removable("run", run.run)

    def outlived_grades(self) -> Iterator[tuple[Removable, set[str]]]:
        """Yield each staying label set that loses graded outputs, with those outputs' arms."""
        for label_set, _, lost in self._grades_at_stake():
            if going := self._held_in(self._going_runs(), lost):
                yield Removable.of_labels(label_set), {arm for arm, _, _ in going}

    def _going_runs(self) -> list[Run]:
        ids = self.names("run")
        return [run for run in self._held.roster.runs if run.run in ids]

    def _grades_at_stake(self) -> Iterator[tuple[LabelSet, list[LabelRow], set[_Graded]]]:
        """Yield each set that stays so far, its grades, and graded outputs in no staying run."""
        ids = self.names("run")
        staying = [run for run in self._held.roster.runs if run.run not in ids]
        for label_set, rows in self._grades if self._going_runs() else ():
            if Removable.of_labels(label_set) not in self.going:
                graded = set(map(_graded, rows))
                yield label_set, rows, graded - self._held_in(staying, graded)

    @cached_property
    def _grades(self) -> list[tuple[LabelSet, list[LabelRow]]]:
        every = ((one, self._held.rows_of(one)) for one in self._held.label_sets)
        return [(one, [row for row in rows if "arm" in row]) for one, rows in every]

    def _held_in(self, runs: Iterable[Run], graded: set[_Graded]) -> set[_Graded]:
        arms = {arm for arm, _, _ in graded}
        return set().union(*(graded & self._outputs_of(run.run) for run in runs if run.arm in arms))

    def _read_outputs(self, name: str) -> set[_Graded]:
        run = self._held.runs_by_id[name]
        rows = read_outputs(self._project, run)
        return {(run.arm, row["item"], digest(row["output"])) for row in rows if "output" in row}


def _graded(row: LabelRow) -> _Graded:
    return row["arm"], row["item"], row["output_sha256"]


def revision_of(reference: Reference) -> Removable:
    """Return the `Removable` that stands for one revision of a reference."""
    return Removable("reference", reference.id, reference.dataset, reference.revision)
