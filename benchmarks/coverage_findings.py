"""One row of the coverage audit, and the rule that passes or fails it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc

ALPHA = 0.025
# A simulated rate fails when chance alone would put it so far above its limit this rarely.
SURPRISE = 0.001

Claim = Literal["valid", "approximate", "none"]
LIMITS: dict[Claim, float] = {"valid": ALPHA, "approximate": 2 * ALPHA}

HEADER = (
    "| Method | Population | Size | Trials | Errors (lower / upper) | Verdict |\n"
    "|---|---|---|--:|--:|---|"
)


@dataclass(frozen=True)
class Finding:
    """How often each bound was on the wrong side of the truth. No trials means exact rates."""

    method: str
    population: str
    size: str
    rates: tuple[float, ...]
    trials: int | None = None
    claim: Claim = "valid"

    def exceeds(self, limit: float) -> bool:
        worst = max(self.rates)
        if self.trials is None:
            return not worst <= limit * (1 + 1e-9)
        return bool(bdtrc(round(worst * self.trials) - 1, self.trials, limit) < SURPRISE)

    @property
    def failed(self) -> bool:
        return self.claim in LIMITS and self.exceeds(LIMITS[self.claim])

    @property
    def verdict(self) -> str:
        if self.failed:
            return "FAILS"
        if self.exceeds(ALPHA):
            return "under-covers"
        return "within noise" if self.trials and max(self.rates) > ALPHA else "holds"

    def row(self) -> str:
        trials = f"{self.trials:,}" if self.trials else "exact"
        rates = " / ".join(f"{rate:.2%}" for rate in self.rates)
        cells = (self.method, self.population, self.size, trials, rates, self.verdict)
        return f"| {' | '.join(cells)} |"


def simulated_rates(
    trial: Callable[[np.random.Generator], tuple[bool, ...]], trials: int
) -> tuple[float, ...]:
    """How often each of a trial's errors happens. Every row starts from the same seed."""
    rng = np.random.default_rng(0)
    return tuple(np.mean([trial(rng) for _ in range(trials)], axis=0).tolist())
