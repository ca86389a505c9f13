"""The fleet's own pipeline: a decider looks at a signal, and fixed gates have the last word."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Facts = Mapping[str, Any]
Probe = Callable[[str], Facts | None]
"""Asks one of logs, metrics, traces and state. None is a probe that timed out."""
Decider = Callable[[Facts, Probe], str | None]

ACTIONS = ("dismiss", "file", "escalate", "cleanup")
MOST_PROBES = 3
# A synthetic price list, in US dollars.
PROBE_PRICES = {"state": 0.00002, "metrics": 0.0001, "logs": 0.0004, "traces": 0.0008}


@dataclass(frozen=True)
class Investigation:
    model: str | None
    """What the decider said. None is no decision."""
    decision: str | None
    """What the fleet did, after its gates."""
    probes: list[str]

    @property
    def cost_usd(self) -> float:
        return sum(PROBE_PRICES[name] for name in self.probes)


def investigate(signal: Facts, probes: Facts, decide: Decider) -> Investigation:
    """`probes` holds each probe's answer: live in production, and as captured in a replay."""
    asked: list[str] = []

    def probe(name: str) -> Facts | None:
        if name not in asked:
            if len(asked) == MOST_PROBES:
                return None
            asked.append(name)
        answer: Facts | None = probes.get(name)
        return answer

    said = decide(signal, probe)
    model = said if said in ACTIONS else None
    return Investigation(model, _gated(signal, model), asked)


def _gated(signal: Facts, action: str | None) -> str | None:
    """A fatal signal is never dismissed without a person's eyes on it."""
    return "escalate" if action == "dismiss" and signal["level"] == "fatal" else action
