"""Write a copy of a project, and read facts back from one.

A copy holds the project's public facts as they were when `copy-data` wrote them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from evaluation_harness.decisions.board import Board
from evaluation_harness.decisions.gate import is_relative
from evaluation_harness.errors import EvhError
from evaluation_harness.store.copies import RACED_FORMAT, CopyManifest, read_copy_manifest
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.names import file_name
from evaluation_harness.store.project import COPY_FOLDER, COPY_MANIFEST, Project
from evaluation_harness.store.stored import FORMAT, RESTORE, read_bytes
from evaluation_harness.views import shapes
from evaluation_harness.views.capture_chains import with_chains
from evaluation_harness.views.goals.earlier_runs import EarlierRuns
from evaluation_harness.views.goals.gate import Gatekeeper, with_gates_recomputed
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.goals.shapes import GateView
from evaluation_harness.views.history.choosing import history_arms
from evaluation_harness.views.history.shapes import History
from evaluation_harness.views.history.tallies import RunTallies
from evaluation_harness.views.privacy.columns import Items, Notes, Outputs
from evaluation_harness.views.privacy.config_diff import RunConfig
from evaluation_harness.views.privacy.text import NOT_IN_COPY, Shown, Withheld
from evaluation_harness.views.sources.earlier_copy import EarlierCopy
from evaluation_harness.views.sources.facts import Facts, require_known
from evaluation_harness.views.sources.history_files import read_tallies, tally_files
from evaluation_harness.views.sources.packing import (
    earlier_files,
    earlier_path,
    goal_files,
    pack,
    read_earlier,
    read_goal,
    unpack,
)
from evaluation_harness.views.sources.published_configs import published_configs


@dataclass(frozen=True)
class _Listings:
    overview: shapes.ProjectView
    captures: list[shapes.CaptureView]
    datasets: list[shapes.DatasetView]
    labels: dict[str, shapes.LabelsView]
    runs: list[shapes.RunView]
    arms: list[shapes.ArmView]


def copy_files(facts: Facts) -> Iterator[tuple[str, bytes]]:
    """Yield the path and bytes of every file of a copy, with paths from the project's root."""
    hashes = {}
    for path, data in _files(facts):
        hashes[path] = digest_bytes(data)
        yield f"{COPY_FOLDER}/{path}", data
    version = RACED_FORMAT if any(run.raced for run in facts.runs()) else FORMAT
    yield COPY_MANIFEST, CopyManifest(format=version, files=hashes).to_bytes()


def _files(facts: Facts) -> Iterator[tuple[str, bytes]]:
    overview, datasets = facts.overview(), facts.datasets()
    labels = {one.dataset: facts.labels(one.dataset) for one in datasets}
    listings = _Listings(overview, facts.captures(), datasets, labels, facts.runs(), facts.arms())
    yield "listings.json", pack(listings)
    for name in labels:
        yield _items_path(name), pack(facts.items(name))
    for config in published_configs(facts):
        yield _config_path(config.run), pack(config)
    counted = set()
    for goal in overview.goals:
        scored = facts.goal(goal)
        yield from goal_files(scored)
        if history := facts.history(goal, [one.arm for one in listings.arms]):
            yield _history_path(goal), pack(history)
            yield from tally_files(goal, facts.history_tallies(goal))
        earlier = facts.earlier_runs(goal)
        yield from earlier_files(goal, earlier)
        for number, board in enumerate(scored.boards):
            arms = [*board.arms.values(), *(() if number else earlier.board.arms.values())]
            for run in dict.fromkeys(a.run for a in arms if a.run and a.columns):
                yield _notes_path(goal, run, number), pack(facts.notes(goal, run, number))
                counted.add(run)
    for run in sorted(counted):
        yield _outputs_path(run), pack(facts.outputs(run))


class CopiedFacts:
    """The `Facts` of a copy, read from the files that `copy_files` wrote."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.hashes = read_copy_manifest(project).files
        self._listings = unpack(self.read, "listings.json", _Listings)
        self._goal = cache(self._read_goal)
        self._earlier = EarlierCopy(self)

    def read(self, path: str) -> bytes:
        """Return the bytes of one of the copy's files, checked against the manifest's hash."""
        if path not in self.hashes:
            raise EvhError("the copy lacks a file that it needs", RESTORE, file=COPY_MANIFEST)
        return read_bytes(self._project, self._project.root / COPY_FOLDER / path, self.hashes[path])

    def overview(self) -> shapes.ProjectView:
        return self._listings.overview

    def captures(self) -> list[shapes.CaptureView]:
        return with_chains(self._listings.captures)

    def datasets(self) -> list[shapes.DatasetView]:
        return self._listings.datasets

    def labels(self, dataset: str) -> shapes.LabelsView:
        require_known("dataset", dataset, list(self._listings.labels))
        return self._listings.labels[dataset]

    def items(self, dataset: str, silver: str | None = None) -> Items:
        require_known("dataset", dataset, list(self._listings.labels))
        items = unpack(self.read, _items_path(dataset), Items)
        return items.without_silver_labels() if silver else items

    def runs(self) -> list[shapes.RunView]:
        return self._listings.runs

    def arms(self) -> list[shapes.ArmView]:
        return self._listings.arms

    def arm_names(self) -> set[str]:
        return {one.arm for one in self.arms()}

    def outputs(self, run: str) -> Outputs:
        if (path := _outputs_path(run)) in self.hashes:
            return unpack(self.read, path, Outputs)
        return self._earlier.outputs(run)

    def run_config(self, run: str) -> RunConfig:
        if (path := _config_path(run)) in self.hashes:
            return unpack(self.read, path, RunConfig)
        return RunConfig(run, Shown(None), None, None)

    def goal(self, name: str, also: Sequence[str] = ()) -> ScoredGoal:
        for arm in also:
            require_known("arm in this copy named", arm, list(self._goal(name).boards[0].arms))
        return self._goal(name)

    def earlier_runs(self, goal: str) -> EarlierRuns:
        deciding = self._goal(goal).boards[0]
        if earlier_path(goal) in self.hashes:
            return read_earlier(self.read, goal, deciding.n_items)
        return self._earlier.earlier_runs(goal)

    def notes(self, goal: str, run: str, board: int = 0) -> dict[str, Notes]:
        if (path := _notes_path(goal, run, board)) in self.hashes or board == 0:
            return unpack(self.read, path, dict[str, Notes])
        return self._earlier.notes(goal, run, board)

    def board(self, goal: str, arms: Sequence[str]) -> Board:
        board = self.goal(goal, arms).boards[0]
        return replace(board, arms={arm: board.arms[arm] for arm in arms})

    def history(self, goal: str, arms: Sequence[str] = ()) -> History | Withheld:
        in_goal = self.goal(goal).boards[0].arms
        if _history_path(goal) not in self.hashes:
            return NOT_IN_COPY
        history = unpack(self.read, _history_path(goal), History)
        here = (run.arm for run in self.runs() if run.dataset == history.dataset)
        return history.of(history_arms(arms, in_goal, here, history.arms))

    def history_tallies(self, goal: str) -> Iterator[RunTallies]:
        return read_tallies(self.read, self.hashes, goal)

    def gate(self, policy: str, arm: str, baseline: str | None) -> GateView:
        scored = self.goal(self.goal_of_policy(policy))
        rules = next(one.rules for one in scored.policies if one.policy == policy)
        if isinstance(rules, Withheld):
            problem = f"the policy `{policy}` reads a private field, which a copy does not hold"
            raise EvhError(problem, "Run the gate in the project itself.")
        if is_relative(baseline := baseline or rules.value.policy.baseline):
            problem = f"the baseline `{baseline}` names a run that a copy does not hold"
            raise EvhError(problem, "Run the gate in the project itself.")
        self.goal(scored.record.goal, list(filter(None, [arm, baseline])))
        keeper = Gatekeeper.published(scored, policy, rules.value)
        return keeper.gate(arm, baseline or scored.record.baseline)

    def gate_new_arm(self, policy: str, arm: str) -> GateView:
        raise EvhError("a copy does not know which arms are new", "Gate in the project itself.")

    def goal_of_policy(self, policy: str) -> str:
        names = self.overview().goals
        known = {one.policy: goal for goal in names for one in self.goal(goal).policies}
        require_known("policy", policy, known)
        return known[policy]

    def _read_goal(self, name: str) -> ScoredGoal:
        require_known("goal", name, self.overview().goals)
        # An earlier release may have made the copy, and gated by its own rules.
        return with_gates_recomputed(read_goal(self.read, name))


def _items_path(dataset: str) -> str:
    return f"items/{file_name(dataset)}.json"


def _outputs_path(run: str) -> str:
    return f"outputs/{file_name(run)}.json"


def _config_path(run: str) -> str:
    return f"configs/{file_name(run)}.json"


def _history_path(goal: str) -> str:
    return f"history/{file_name(goal)}.json"


def _notes_path(goal: str, run: str, board: int) -> str:
    folder = f"notes/{file_name(goal)}" + f"/{board}" * bool(board)
    return f"{folder}/{file_name(run)}.json"
