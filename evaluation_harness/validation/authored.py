"""Validate the files that people write, and check that everything they name exists.

These are the settings, field sets, arms, goals and policies.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.gating import rule_faults
from evaluation_harness.scoring.material import check_field
from evaluation_harness.scoring.questions import Question
from evaluation_harness.store.arm_globs import is_glob, matching_arms
from evaluation_harness.store.arms import ARMS, Arm, file_named_by
from evaluation_harness.store.authored import AuthoredFolder
from evaluation_harness.store.captures import capture_folder
from evaluation_harness.store.content import read_inputs
from evaluation_harness.store.datasets import dataset_exists
from evaluation_harness.store.fieldsets import FIELDSETS
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.project import SETTINGS_FILE
from evaluation_harness.store.project_files import unmatched_patterns
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.store.runs import Run, in_order
from evaluation_harness.store.settings import read_settings
from evaluation_harness.store.yamlfile import A
from evaluation_harness.systems.building import check_arm
from evaluation_harness.systems.checking import check_chat
from evaluation_harness.text.spelling import suggest
from evaluation_harness.validation.arms import notes_on_the_unseen
from evaluation_harness.validation.datasets import SoundDataset
from evaluation_harness.validation.report import Report


@dataclass(frozen=True)
class _File:
    """One authored file. It reports each finding at the line of the key that caused it."""

    report: Report
    folder: AuthoredFolder[Any]
    name: str

    def fault(self, error: EvhError, *key: str | int) -> None:
        """Record a finding at this key, unless it is already listed.

        A fault that the arms of a matrix share, or one in a prompt's file, is thus listed once.
        """
        project, findings = self.report.project, self.report.findings
        found = error if error.file else self.folder.blame(project, self.name, error, *key)
        place = (found.file, found.line, found.detail)
        alike = (one for one in findings if (one.file, one.line, one.detail) == place)
        if not any(one.problem.endswith(error.problem) for one in alike):
            findings.append(found)

    @contextmanager
    def checking(self, *key: str | int) -> Iterator[None]:
        try:
            yield
        except EvhError as error:
            self.fault(error, *key)

    def unknown(self, kind: str, name: str, known: Collection[str], *key: str | int) -> None:
        self.fault(EvhError(f"there is no {kind} `{name}`", suggest(name, known)), *key)

    def require_file(self, path: str, *key: str | int) -> None:
        if not (self.report.project.root / path).is_file():
            remedy = "Write its path from the project's folder."
            self.fault(EvhError("the file named here is missing", remedy, detail=path), *key)

    def require_code(self, reference: str | None, *key: str | int) -> None:
        if file := file_named_by(reference or ""):
            self.require_file(file, *key)


def check_authored(
    report: Report,
    captures: Collection[str],
    datasets: Mapping[str, SoundDataset],
    runs: Sequence[Run],
) -> None:
    with report.checking(report.project.root / SETTINGS_FILE):
        read_settings(report.project)
    _read_all(report, FIELDSETS)
    arms, goals, policies = (
        _read_all(report, ARMS),
        _read_all(report, GOALS),
        _read_all(report, POLICIES),
    )
    for file, arm in _readable(report, ARMS, arms):
        _check_arm(file, arm, captures)
    readable = {name: arm for name, arm in arms.items() if arm}
    report.notes += notes_on_the_unseen(report.project, readable)
    # An arm that was run and then deleted can be named only as one of its runs.
    latest = {run.arm: run for run in in_order(runs)}
    arm_names = {*arms, *(arm for arm, run in latest.items() if run.imported)}
    arm_names |= {f"{run.arm}@{run.run}" for run in runs}
    arm_names |= {f"{arm}@{PREVIOUS}" for arm in (*arms, *latest)}
    arm_names |= _named_versions(report, goals.values())
    for file, goal in _readable(report, GOALS, goals):
        _check_goal(file, goal, datasets, arm_names)
    _check_requests(report, readable, filter(None, goals.values()), datasets)
    for file, policy in _readable(report, POLICIES, policies):
        if policy.goal not in goals:
            file.unknown("goal", policy.goal, goals, "goal")
        elif policy.baseline and "@" not in policy.baseline and policy.baseline not in arm_names:
            file.unknown("arm", policy.baseline, arms, "baseline")
        elif its_goal := goals[policy.goal]:
            dataset = datasets.get(its_goal.dataset)
            header = dataset.header if dataset else None
            for index, key, error in rule_faults(policy, its_goal, header):
                file.fault(error, "rules", index, key)


def _read_all(report: Report, folder: AuthoredFolder[A]) -> dict[str, A | None]:
    """Read every file in the folder, by name. One that cannot be read is reported, and is None."""
    project = report.project
    found: dict[str, A | None] = {}
    with report.checking(project.data / folder.folder):
        found = dict.fromkeys(folder.names(project))
    for name in found:
        with report.checking(project.data / folder.folder, folder.kind):
            try:
                found[name] = folder.read(project, name)
            except EvhError as error:
                _File(report, folder, name).fault(error)
    return found


def _readable(
    report: Report, folder: AuthoredFolder[A], found: Mapping[str, A | None]
) -> Iterator[tuple[_File, A]]:
    return ((_File(report, folder, name), one) for name, one in found.items() if one is not None)


def _check_arm(file: _File, arm: Arm, captures: Collection[str]) -> None:
    system = arm.system
    file.require_code(system.callable, "system", "callable")
    file.require_code(system.setup, "system", "setup")
    for index, fault in unmatched_patterns(file.report.project, system).items():
        file.fault(fault, "system", "files", index)
    with file.checking("system"):
        check_arm(arm, ())
    recorded = system.recorded
    if recorded and not capture_folder(file.report.project, recorded.capture).is_dir():
        file.unknown("capture", recorded.capture, captures, "system", "recorded", "capture")


def _check_requests(
    report: Report,
    arms: Mapping[str, Arm],
    goals: Iterable[Goal],
    datasets: Mapping[str, SoundDataset],
) -> None:
    """Check that each chat and http arm fits the inputs of the datasets that goals run it on."""
    project, faulty = report.project, {finding.file for finding in report.findings}
    callers: dict[str, set[str]] = {}
    for goal in goals:
        written = (*(arms if goal.arms is None else goal.arms), goal.baseline or "")
        names = arms.keys() & {arm for one in written for arm in matching_arms(one, arms)}
        remote = {name for name in names if arms[name].system.chat or arms[name].system.http}
        for dataset in datasets.keys() & goal.datasets if remote else ():
            callers.setdefault(dataset, set()).update(remote)
    for dataset, names in sorted(callers.items()):
        # Inputs that cannot be read are the dataset's finding.
        with suppress(EvhError):
            inputs = [
                one for one in read_inputs(project, datasets[dataset].header) if one is not None
            ]
            for name in sorted(names):
                try:
                    check_arm(arms[name], inputs)
                except EvhError as error:
                    if project.relative(ARMS.path(project, name)) not in faulty:
                        _File(report, ARMS, name).fault(error, "system")


def _named_versions(report: Report, goals: Iterable[Goal | None]) -> set[str]:
    """Return the names in goals that pick a run by a git revision, or by part of its id."""
    written = {name for one in goals if one for name in (*(one.arms or ()), one.baseline or "")}
    evidence, found = Evidence(report.project), set()
    for name in written:
        # Runs that cannot be read are a finding of their own.
        with suppress(EvhError):
            found |= {name} if "@" in name and evidence.knows(name) else set()
    return found


def _check_goal(
    file: _File, goal: Goal, datasets: Mapping[str, SoundDataset], arms: Collection[str]
) -> None:
    for name in goal.datasets:
        if not dataset_exists(file.report.project, name):
            file.unknown(
                "dataset", name, datasets, "dataset" if name == goal.dataset else "also_on"
            )
    for key, names in (("arms", goal.arms or ()), ("baseline", filter(None, [goal.baseline]))):
        for name in names:
            is_pattern = key == "arms" and is_glob(name)
            if name not in arms and not (is_pattern and matching_arms(name, arms)):
                alike = [arm for arm in arms if ("@" in arm) == ("@" in name)]
                file.fault(ARMS.unknown(file.report.project, name, alike), key)
    for name, measure in goal.measures.items():
        for key, path in measure.named_files().items():
            file.require_file(path, "measures", name, key)
        if isinstance(measure, Judge):
            with file.checking("measures", name):
                check_chat(measure.chat)
                Question(measure)
                for dataset in filter(None, map(datasets.get, goal.datasets)):
                    for read in measure.further_material:
                        check_field(read, dataset.header.dataset, dataset.header.fields)
