"""Check several arms against one policy, as `evh gate --arm 'route.*'` does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evaluation_harness.decisions.gate import SameRunError
from evaluation_harness.evidence.past import NewDatasetError, NoRunThenError
from evaluation_harness.store.arm_globs import is_glob
from evaluation_harness.views.goals.shapes import GateView
from evaluation_harness.views.privacy.text import Name, Phrase
from evaluation_harness.views.sources.facts import Facts, arms_named
from evaluation_harness.views.sources.live import LiveFacts


@dataclass(frozen=True)
class Gates:
    """The results of checking one or more arms against a policy."""

    gates: list[GateView]
    unchanged: list[Name]
    """The arms that were not gated, since their run is the one that the baseline names."""
    notes: list[Phrase]


def gates_of(
    facts: Facts, policy: str, written: str, baseline: str | None, *, if_changed: bool = False
) -> Gates:
    """Gate each arm that `written` names, which is an arm or a pattern.

    Unless `if_changed` is set, it is an error if no arm could be compared with its baseline.
    """
    arms = (
        arms_named(facts, facts.goal_of_policy(policy), [written])
        if is_glob(written)
        else [written]
    )
    gates, unchanged = [], {}
    for arm in arms:
        try:
            gates.append(facts.gate(policy, arm, baseline))
        except SameRunError as error:
            unchanged[arm] = error
        except (NoRunThenError, NewDatasetError):
            if not if_changed:
                raise
            gate = facts.gate_new_arm(policy, arm)
            gates.append(replace(gate, action="WARN") if gate.action == "ALLOW" else gate)
    if not gates and not if_changed:
        raise next(iter(unchanged.values()))
    return Gates(gates, list(unchanged), notes_on_baselines(facts, gates))


def notes_on_baselines(facts: Facts, gates: Sequence[GateView]) -> list[Phrase]:
    """Return a warning if a baseline is a run from a git revision that has not been merged."""
    if not (gates and isinstance(facts, LiveFacts)):
        return []
    return facts.unmerged_note(gates[0].goal, [one.baseline for one in gates if one.baseline])
