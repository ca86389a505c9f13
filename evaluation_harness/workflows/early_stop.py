"""Stop a run as soon as the items answered so far decide every rule of a policy."""

from __future__ import annotations

from collections.abc import Mapping

from evaluation_harness.decisions.board import Board, BoardArm
from evaluation_harness.decisions.gate import Gate, decide_gate
from evaluation_harness.evidence.gating import Gating
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.runs.journal import Slot
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.workflows.planning import Plan, random_order
from evaluation_harness.workflows.score_goal import Scoring
from evaluation_harness.workflows.scores_so_far import ScoresSoFar

# Testing the policy often adds no statistical error, but it takes time, so the tests get further
# apart as the run grows.
_FEWEST_BETWEEN_LOOKS = 5
_GROWTH = 0.05


def obstacle(gating: Gating, arm: str) -> str | None:
    """Return why the arm's run cannot stop early under this policy, or None if it can."""
    scales = scales_of(gating.goal)
    if (gating.baseline() or "").endswith(f"@{PREVIOUS}"):
        return "which run is its baseline is known only once it has run"
    if gating.goal.preferences and gating.goal.baseline == arm:
        return "the other arms' outputs are compared with all of its own"
    is_compared = any(
        scales[rule.metric].column in gating.goal.preferences for rule in gating.policy.rules
    )
    if is_compared and str(gating.goal.baseline).endswith(f"@{PREVIOUS}"):
        return "which run a preference compares with is known only once the arms have run"
    if gating.dataset.group_by:
        return "the dataset is grouped"
    if any(isinstance(gating.goal.measures.get(r.metric), Corrected) for r in gating.policy.rules):
        return "a rule reads people's grades, which are given after the run"
    if any(scales[rule.metric].kind != "mean" for rule in gating.policy.rules):
        return "a rule reads a quantile, a ranking statistic or a macro F1"
    return None


def is_settled(gate: Gate) -> bool:
    """Whether every rule of the gate has either passed or failed."""
    return all(decision.status in ("PASS", "FAIL") for decision in gate.decisions)


class EarlyStop:
    """Watches a run's results as they arrive, and says when the policy is decided.

    Items are called in a random order, and only an unbroken prefix of that order counts, because
    quick answers may differ from slow ones.
    """

    def __init__(self, gating: Gating, scoring: Scoring, plan: Plan) -> None:
        self._gating, self._arm = gating, plan.name
        self._entries, self._replicates = plan.entries, plan.arm.replicates
        self._baseline = gating.baseline_of(plan.name)
        self._others = gating.board(self._baseline).arms if self._baseline else {}
        self._slices = gating.slices()
        self._n_complete = 0
        self.is_decided = False
        self.order = random_order(self._entries)
        figures = [rule.metric for rule in gating.policy.rules]
        self._scores = ScoresSoFar(gating.evidence, scoring, plan, self.order, figures)

    @property
    def n_reached(self) -> int:
        return self._scores.n_reached

    def look(self, rows: Mapping[Slot, OutputRow]) -> None:
        """Take in the results so far, and test the policy again if enough items have finished."""
        while not self.is_decided and self._n_complete < len(self.order):
            item = self._entries[self.order[self._n_complete]]["item"]
            if any((item, replicate) not in rows for replicate in range(self._replicates)):
                return
            self._n_complete += 1
            step = max(_FEWEST_BETWEEN_LOOKS, _GROWTH * self.n_reached)
            if self.n_reached + step <= self._n_complete < len(self.order):
                self.is_decided = is_settled(self._gate(rows))

    def _gate(self, rows: Mapping[Slot, OutputRow]) -> Gate:
        gating, scores = self._gating, self._scores
        scores.reach(self._n_complete, rows)
        scales = scales_of(gating.goal, scores.only_bools)
        columns = scores.columns(scales, rows)
        arms = {**self._others, self._arm: BoardArm(state="stopped_early", columns=columns)}
        board = Board(len(self._entries), scales, arms)
        return decide_gate(gating.policy, board, self._arm, self._baseline, self._slices)
