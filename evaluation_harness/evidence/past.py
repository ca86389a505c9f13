"""Find which runs were current in a git revision, for baselines such as `ARM@main`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.runs.revisions import (
    PastProject,
    find_commit,
    past_project,
    unknown_revision,
    unmerged_runs,
)
from evaluation_harness.store.content import read_system_config
from evaluation_harness.store.datasets import dataset_exists
from evaluation_harness.store.fingerprints import LINK, FileHashes, place_of
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import HEADER, Run, RunOfRevision, run_folder
from evaluation_harness.store.system_versions import ArmToday


class NoRunThenError(EvhError):
    """Raised when the arm is new, so that the revision has no run of it."""


class NewDatasetError(EvhError):
    """Raised when the arm is unchanged since the revision, but the revision lacks its dataset."""


class Revisions:
    """The git revisions of one project, each looked up once."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.find = cache(self._find)

    def require(self, name: str) -> Revision:
        if (revision := self.find(name)) is None:
            raise unknown_revision(self.project, name)
        return revision

    def _find(self, name: str | None) -> Revision | None:
        commit = find_commit(self.project, name or "")
        return Revision(self, name, commit) if name and commit else None


class Revision:
    """The project as it was at one git commit."""

    def __init__(self, revisions: Revisions, name: str, commit: str) -> None:
        self._revisions, self.name, self.commit = revisions, name, commit

    @cached_property
    def project(self) -> PastProject:
        return past_project(self._revisions.project, self.commit)

    @cached_property
    def evidence(self) -> _PastEvidence:
        evidence = _PastEvidence(self.project)
        evidence.revisions = self._revisions
        return evidence

    def name_then(self, arm: str, todays: Sequence[Run]) -> str:
        """Return the arm's name in this revision.

        Its run ids trace it, since a rename keeps them.
        """
        then = self.evidence.runs_by_id
        own = (run.run for run in reversed(todays) if run.arm == arm)
        return next((then[run].arm for run in own if run in then), arm)

    def is_unmerged(self, run: Run) -> bool:
        """Whether the run came into the revision after this branch had left it."""
        return run_folder(self.project, run.run).name in self._unmerged

    @cached_property
    def _unmerged(self) -> set[str]:
        return unmerged_runs(self._revisions.project, self.commit)

    def run_of(self, arm: str, dataset: str, todays: Sequence[Run]) -> Run:
        """Return the run that counted for the arm in this revision. `todays` are today's runs.

        Raise if there was none, or if it was stale or partial and so did not represent the arm.
        """
        evidence, name = self.evidence, self.name_then(arm, todays)
        where = f"`{self.name}` ({self.commit[:8]})"
        run_it = f"Run it on `{self.name}` and commit data/runs there"
        if (run := evidence.run_for_goal(name, dataset)) is None:
            if not evidence.knows(name):
                problem = f"the arm `{arm}` has no run on the dataset `{dataset}` in {where}"
                raise NoRunThenError(problem, f"{run_it}, or name another baseline.")
            if not dataset_exists(self.project, dataset):
                raise self._new_dataset(name, [one for one in todays if one.arm == arm], dataset)
            raise EvhError(
                f"the arm has no run on the dataset `{dataset}` in {where}",
                f"{run_it}, or name another baseline.",
            )
        here = next((one for one in todays if one.run == run.run), None)
        stale = evidence.staleness(run)
        if stale or run.completeness == "PARTIAL":
            state = f"already stale, since {stale}" if stale else "partial"
            raise EvhError(
                f"the latest run of `{arm}` in {where} was {state}",
                f"{run_it}."
                + f" To use that run all the same, name it as `{arm}@{run.run}`." * bool(here),
            )
        if rival := evidence.rival_of(run):
            raise EvhError(
                f"git does not hold the runs of `{arm}`, and several fit the files of {where}",
                f"Commit data/runs, or name the run that you mean, as in `{arm}@{rival.run}`.",
            )
        if here and (here.arm, here.outputs_sha256) == (arm, run.outputs_sha256):
            return here
        return RunOfRevision.of(run, self.project, arm)

    def _new_dataset(self, name: str, todays: Sequence[Run], dataset: str) -> EvhError:
        """Return the error for a dataset that the revision lacks.

        `name` is what the arm was called in the revision, and `todays` are the arm's runs today.
        """
        evidence, problem = self.evidence, f"`{self.name}` lacks the dataset `{dataset}`"
        then = [run for run in evidence.runs if run.arm == name and not evidence.staleness(run)]
        since = [run for run in todays if run.run not in evidence.runs_by_id]
        is_rerun = any(run.fresh for run in since)
        if then and since and not is_rerun and _is_same_system(then[-1], since[-1]):
            return NewDatasetError(f"{problem}, and only the dataset has changed")
        return EvhError(
            f"{problem}, and so has no run to hold the changed arm to",
            "Merge the dataset first, with its runs and no edit to an arm. "
            "Those runs reuse the outputs of every unchanged item.",
        )


def _is_same_system(first: Run, second: Run) -> bool:
    then, now = first.system, second.system
    if not (then and now and (then.sha256, then.env) == (now.sha256, now.env)):
        return False
    return all(now.files.get(key, found) == found for key, found in then.files.items())


class _PastEvidence(Evidence):
    """`Evidence` for the files of a git revision."""

    project: PastProject

    def run_for_goal(self, arm: str, dataset: str) -> Run | None:
        """Return the run that counts, skipping later stale runs to find a current one.

        Where git ignores data/runs, the revision also sees a branch's runs, which are stale for it.
        """
        latest = super().run_for_goal(arm, dataset)
        if latest is None or self.staleness(latest) is None:
            return latest
        for run in reversed(self.runs_of(arm, dataset)):
            if run.status == "DECIDED" and self.staleness(run) is None:
                return run
            if run.imported:
                break
        return latest

    def rival_of(self, run: Run) -> Run | None:
        """Return an earlier run that fits the revision equally well but may have other outputs.

        This arises only where git ignores the run. A `--fresh`, an import, an environment variable
        and an ignored file leave no mark on a revision.
        """
        header = run_folder(self.project, run.run) / HEADER
        if not self.project.is_ignored(self.project.relative(header)):
            return None
        own = self.runs_of(run.arm, run.dataset)
        ids, now = [one.run for one in own], self._outside_git(run)
        for earlier in (one for one in self.before(run) if self.staleness(one) is None):
            since = own[ids.index(earlier.run) + 1 : ids.index(run.run) + 1]
            then = self._outside_git(earlier)
            if any(one.fresh or one.imported for one in since) or any(
                now.get(key, found) != found for key, found in then.items()
            ):
                return earlier
        return None

    def _outside_git(self, run: Run) -> dict[str, str | None]:
        variables = run.system.env if run.system else {}
        return {f"${name}": one for name, one in variables.items()} | self._ignored_files(run)

    def _ignored_files(self, run: Run) -> dict[str, str | None]:
        """Return the hash that the run recorded for each of its files that git ignores."""
        version, config = run.system or run.imported_as, read_system_config(self.project, run)
        used = (version.files if version else {}) | (config.declared_files if config else {})
        return {key: one for key, one in used.items() if self.project.is_ignored(place_of(key))}

    def _arm_of(self, run: Run) -> ArmToday:
        today = self.today(run.arm)
        ignored = self._ignored_files(run)
        return ArmToday(FileHashes(self.project, ignored), today.arm) if ignored else today

    def _find_staleness(self, run: Run) -> str | None:
        """Check staleness without regard to environment variables and symbolic links.

        Git holds no environment variables, and many of the files of a `PastProject` are links.
        """
        update = {}
        for key in ("system", "imported_as"):
            if version := getattr(run, key):
                files = {k: one for k, one in version.files.items() if not k.startswith(LINK)}
                update[key] = version.model_copy(update={"env": {}, "files": files})
        try:
            return super()._find_staleness(run.model_copy(update=update))
        except EvhError:
            return "its dataset or its arm's file could not be read"
