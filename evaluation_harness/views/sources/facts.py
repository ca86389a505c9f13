"""The `Facts` interface, through which every surface reads a project or a `copy-data` copy."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arm_globs import expand_globs, is_glob
from evaluation_harness.text.spelling import suggest
from evaluation_harness.views.privacy.config_diff import RunConfig
from evaluation_harness.views.privacy.text import NOT_IN_COPY_WORDS, Withheld

if TYPE_CHECKING:
    from evaluation_harness.decisions.board import Board
    from evaluation_harness.views import shapes
    from evaluation_harness.views.goals.earlier_runs import EarlierRuns
    from evaluation_harness.views.goals.scored import ScoredGoal
    from evaluation_harness.views.goals.shapes import GateView
    from evaluation_harness.views.history.shapes import History
    from evaluation_harness.views.history.tallies import RunTallies
    from evaluation_harness.views.privacy.columns import Items, Notes, Outputs


class Facts(Protocol):
    """Read-only access to a project at one moment, as the owner or the public may see it."""

    def overview(self) -> shapes.ProjectView: ...

    def captures(self) -> list[shapes.CaptureView]: ...

    def datasets(self) -> list[shapes.DatasetView]: ...

    def labels(self, dataset: str) -> shapes.LabelsView: ...

    def items(self, dataset: str, silver: str | None = None) -> Items:
        """Return a dataset's items with their gold labels.

        If `silver` names a silver reference, such as `silver/outcomes`, its labels are used
        instead.
        """

    def runs(self) -> list[shapes.RunView]: ...

    def arms(self) -> list[shapes.ArmView]: ...

    def arm_names(self) -> set[str]: ...

    def outputs(self, run: str) -> Outputs: ...

    def run_config(self, run: str) -> RunConfig:
        """Return the settings that made a run, and how they differ from its previous run's."""

    def goal(self, name: str, also: Sequence[str] = ()) -> ScoredGoal:
        """Return a goal with its boards of scores.

        `also` names arms or runs to put on the boards beside the goal's own.
        """

    def earlier_runs(self, goal: str) -> EarlierRuns:
        """Return each arm's latest earlier runs, up to the project's `earlier_runs` setting."""

    def notes(self, goal: str, run: str, board: int = 0) -> dict[str, Notes]:
        """Return the reasons behind a run's scores on one of the goal's boards, by measure."""

    def board(self, goal: str, arms: Sequence[str]) -> Board:
        """Return a board of these arms' latest or pinned runs on the goal's deciding dataset."""

    def history(self, goal: str, arms: Sequence[str] = ()) -> History | Withheld:
        """Return the history of complete runs of the goal's arms, or of the arms named.

        A copy made by an earlier release has no history, and returns `Withheld`.
        """

    def history_tallies(self, goal: str) -> Iterator[RunTallies]:
        """Yield the scores behind the history's figures, as far as a site publishes them."""

    def gate(self, policy: str, arm: str, baseline: str | None) -> GateView:
        """Check an arm against a policy. Without `baseline`, the policy's or goal's is used."""

    def gate_new_arm(self, policy: str, arm: str) -> GateView:
        """Gate an arm that has no earlier version, using only rules that need no baseline."""

    def goal_of_policy(self, policy: str) -> str: ...


def arms_named(facts: Facts, goal: str, written: Sequence[str]) -> list[str]:
    """Return the arms that `--arm` names, with each pattern expanded to the goal's matches."""
    if not any(map(is_glob, written)):
        return list(written)
    known = facts.arm_names()
    return expand_globs(written, [a for a in facts.goal(goal).boards[0].arms if a in known], known)


def require_history(facts: Facts, goal: str, arms: Sequence[str]) -> History:
    """Return a goal's history, or raise an error if this is a copy that holds none."""
    if isinstance(history := facts.history(goal, arms), Withheld):
        raise EvhError(f"this copy holds no history of the goal `{goal}`", NOT_IN_COPY_WORDS)
    return history


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    """Raise an error that suggests a spelling if `name` is not among the `known` names."""
    if name not in known:
        raise EvhError(f"there is no {kind} `{name}`", suggest(name, known))
