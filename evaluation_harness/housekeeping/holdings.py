"""An inventory of everything in a project that can refer to something else."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.changes import Change
from evaluation_harness.store.datasets import Dataset, lineage, list_datasets
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.labels import (
    REFERENCE_HEADER,
    ROWS,
    SET_HEADER,
    LabelSet,
    Reference,
    label_set_folder,
)
from evaluation_harness.store.policies import POLICIES, Policy
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import declared_files
from evaluation_harness.store.roster import Roster
from evaluation_harness.store.rows import LabelRow
from evaluation_harness.store.runs import list_runs
from evaluation_harness.store.snapshots import snapshot
from evaluation_harness.store.stored import entries_of, read_rows, read_stored


class Holdings:
    """A project's runs, arms, goals, policies, datasets and labels, each read once.

    A file that cannot be read might refer to anything, so it stops the command.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self._snapshot = snapshot(project)
        self.lineage_of = cache(self._lineage_of)
        self.runs = list_runs(project, trials=True)
        self.runs_by_id = {run.run: run for run in self.runs}
        self.roster = Roster(ARMS.names(project), [run for run in self.runs if not run.is_trial])
        self.goals: dict[str, Goal] = {n: GOALS.read(project, n) for n in GOALS.names(project)}
        self.policies: dict[str, Policy] = {
            name: POLICIES.read(project, name) for name in POLICIES.names(project)
        }

    @cached_property
    def policy_baselines(self) -> dict[str, str]:
        """The baseline of each policy that names one of its own."""
        named = {
            name: policy.model_dump().get("baseline") for name, policy in self.policies.items()
        }
        return {name: baseline for name, baseline in named.items() if baseline}

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return {dataset.dataset: dataset for dataset in list_datasets(self._snapshot)}

    def _lineage_of(self, name: str) -> list[str]:
        """Return the names of a dataset and its ancestors, or only the name if it is unknown."""
        header = self.datasets.get(name)
        return [one.dataset for one in lineage(self._snapshot, header)] if header else [name]

    @cached_property
    def label_sets(self) -> list[LabelSet]:
        folders = entries_of(self.project.data / "labels", "*/*/")
        return [read_stored(self.project, folder / SET_HEADER, LabelSet) for folder in folders]

    @cached_property
    def sets_by_name(self) -> dict[str, dict[str, LabelSet]]:
        """The label sets by their names, and then by the datasets that they were made on."""
        found: dict[str, dict[str, LabelSet]] = {}
        for one in self.label_sets:
            found.setdefault(one.provenance.set, {})[one.dataset] = one
        return found

    @cached_property
    def references(self) -> list[Reference]:
        """Every revision of every reference."""
        tiers = self.project.data / "references"
        folders = [*entries_of(tiers, "gold/*/*/"), *entries_of(tiers, "silver/*/*/*/")]
        return [read_stored(self.project, one / REFERENCE_HEADER, Reference) for one in folders]

    def folder_of(self, label_set: LabelSet) -> Path:
        return label_set_folder(self.project, label_set.dataset, label_set.provenance.set)

    def rows_of(self, label_set: LabelSet) -> list[LabelRow]:
        return read_rows(self.project, self.folder_of(label_set) / ROWS, label_set.rows_sha256)

    def arm_file(self, stem: str) -> Path | None:
        """Return the file with this stem, whether it defines one arm or a matrix, or None."""
        made = ARMS.made_by(self.project, stem)
        if made == [stem] and (fault := ARMS.unreadable_matrix(self.project, f"{stem}.")):
            raise fault
        return ARMS.path(self.project, made[0]) if made else None

    def arms_under(self, name: str) -> list[str]:
        """Return the arm of this name, or all the arms of the matrix of this name.

        A matrix's arms include those that it once made and that still have runs.
        """
        made = ARMS.made_by(self.project, name)
        if made in ([], [name]):
            return made or [name] * any(run.arm == name for run in self.runs)
        stems = [matrix.name for matrix in ARMS.matrices(self.project)]

        def is_own(arm: str) -> bool:
            makers = [stem for stem in stems if f"{arm}.".startswith(f"{stem}.")]
            return arm not in self.roster.authored and max(makers, key=len, default="") == name

        former = (run.arm for run in self.runs if (run.system or run.imported_as))
        return list(dict.fromkeys([*made, *filter(is_own, dict.fromkeys(former))]))

    def require_unwatched(self, change: Change, but: Collection[str] = ()) -> None:
        """Raise if the change touches a file that an arm's `files` match, except for arms in `but`.

        That arm's run would go stale, and would have to be paid for again.
        """
        for name in sorted(set(self.roster.authored).difference(but)):
            try:
                patterns = ARMS.read(self.project, name).system.files
            except EvhError:
                continue  # It cannot be run as it is.
            for index, pattern in enumerate(patterns):
                if any(map(change.touches, declared_files(self.project, pattern))):
                    error = EvhError(
                        f"the `files` of the arm `{name}` take in a file that this would change",
                        "Take it out of that pattern first.",
                    )
                    raise ARMS.blame(self.project, name, error, "system", "files", index)
