"""Reproduce version 1 of the goal rule, so that `verify` can check sites of the first release.

Under that rule an arm without current evidence, or a limit that could not be checked, did not make
an answer provisional. Its pages showed metrics, where today's show headline figures.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from evaluation_harness.decisions.board import OBSERVED, Bools
from evaluation_harness.decisions.denominators import ranked, worst_seen
from evaluation_harness.decisions.limits import LimitCheck
from evaluation_harness.decisions.metrics import Comparison
from evaluation_harness.decisions.sample import Sample
from evaluation_harness.decisions.standings import Cause, Standings
from evaluation_harness.export.second_rule import in_decimals, summary
from evaluation_harness.export.site_files import table_texts
from evaluation_harness.views.goals.gate import Gatekeeper
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.goals.shapes import PolicyRecord
from evaluation_harness.views.privacy.text import Shown

# The keys that hold worded advice, which is taken as the site states it. The figures and verdicts
# beside it are all recomputed.
_ADVICE = (
    *("advice", "reasons", "ruled_out", "caveat"),
    *("explanation", "observed", "requirement", "more_items"),
)


class _FirstStandings(Standings):
    """Standings as the first rule computed them."""

    def n_counted(self, kept: Bools) -> int:
        return int(kept.sum())

    def tie_key(self, arm: str, measure: str) -> tuple[float, float]:
        return 0.0, self._sort_key(arm, measure)

    def _samples(self, measure: str) -> dict[str, Sample]:
        """Build samples in which an unanswered item takes any arm's worst value, even for cost."""
        columns, scale = self.columns(measure), self.board.scales[measure]
        worst: dict[str, float | None] = dict.fromkeys(columns)
        for arm in (arm for arm, one in columns.items() if (one.gaps == OBSERVED).any()):
            has_no_end = scale.kind == "mean" and math.isinf(scale.worst)
            worst[arm] = worst_seen(columns.values(), scale) if has_no_end else scale.worst
        return ranked(columns, scale, self.board.groups, worst)

    def _is_absent(self, arm: str, cause: Cause) -> bool:
        return False

    def _check_limit(self, arm: str, measure: str) -> LimitCheck:
        finding = super()._check_limit(arm, measure).finding
        if finding == "broken" and self.decide.limits[measure] == "baseline":
            samples = self.samples(measure)
            if not samples[arm].gain_over(samples[self.baseline or ""]).has_test:
                return LimitCheck("unconfirmed")
        return LimitCheck(finding)


def first_view(scored: ScoredGoal) -> GoalView:
    """Return the goal's view as the first rule decides it."""

    def regated(one: PolicyRecord) -> PolicyRecord:
        if not isinstance(one.rules, Shown):
            return one
        keeper = Gatekeeper.published(scored, one.policy, one.rules.value)
        keeper = replace(keeper, counts_own_exclusions=False)
        baseline = scored.record.baseline if one.rules.value.policy.compares else None
        return replace(one, gates=[keeper.decide(gate.arm, baseline) for gate in one.gates])

    policies = list(map(regated, scored.policies))
    then = ScoredGoal(scored.record, scored.boards, lambda: policies, _FirstStandings)
    view = in_decimals(then.view)
    arms = [
        replace(arm, against_baseline=arm.against_baseline and _on_pairs(arm.against_baseline))
        for arm in view.arms
    ]
    found = view.recommendation
    if found:
        chosen = next(arm for arm in arms if arm.arm == found.arm)
        said = summary(view, chosen.arm, chosen.metrics[view.primary], chosen.against_baseline)
        found = replace(found, summary=said)
    return replace(view, arms=arms, recommendation=found)


def first_texts(view: GoalView) -> dict[str, str]:
    """Return the text of each figure that the first release's pages mark."""
    return table_texts(view, lambda arm: arm.metrics | arm.usage)


def as_first_stated(ours: Any, stated: Any) -> Any:
    """Convert today's JSON of a first-rule view to the form that the first release wrote.

    `stated` is the site's own JSON, whose wording of advice is taken as it is.
    """
    if isinstance(ours, list) and isinstance(stated, list) and len(ours) == len(stated):
        return [as_first_stated(*pair) for pair in zip(ours, stated, strict=True)]
    if not (isinstance(ours, dict) and isinstance(stated, dict)):
        return ours
    then = {key: as_first_stated(value, stated.get(key)) for key, value in ours.items()}
    then |= {key: stated[key] for key in _ADVICE if key in stated}
    if then.get("estimate_on_pairs") is not None or then.get("n_observed") == 0:
        then["estimate"] = then.get("estimate_on_pairs")
    if "p_value" in then and then["p_value"] is None and stated.get("p_value") == 1:
        then["p_value"] = 1.0
    if "no_observations" in then.get("reason_codes", ()):
        then["reason_codes"] = [c for c in then["reason_codes"] if c != "interval_unavailable"]
    return then


def _on_pairs(difference: Comparison) -> Comparison:
    is_mean = difference.estimate_on_pairs is not None or difference.method is not None
    return replace(difference, estimate=difference.estimate_on_pairs) if is_mean else difference
