"""What one command may spend, over all its arms and judges."""

from __future__ import annotations

from dataclasses import dataclass, field

# So that ten calls at 0.1 fit a cap of 1.
_ROUNDING = 1e-9


@dataclass
class Budget:
    cap_usd: float | None = None
    spent_usd: float = 0.0
    n_unpriced: int = 0
    has_stopped: bool = False
    _dearest_usd: float | None = None
    _payee: object = None
    _dearest_of_others: dict[object, float | None] = field(default_factory=dict)

    def expect_prices_of(self, payee: object) -> None:
        """The next calls go to this system, and only its own earlier ones tell of their cost."""
        self._dearest_of_others[self._payee] = self._dearest_usd
        self._payee, self._dearest_usd = payee, self._dearest_of_others.get(payee)

    def charge(self, cost_usd: float | None, *, succeeded: bool = True) -> None:
        if succeeded or cost_usd is not None:
            self.n_unpriced += cost_usd is None
            self.spent_usd += cost_usd or 0.0
            self._dearest_usd = max(self._dearest_usd or 0.0, cost_usd or 0.0)

    def admits(self, n_in_flight: int) -> bool:
        """A call's cost is known only afterwards: each is taken to be as dear as any so far, and
        the first goes alone.
        """
        if self.cap_usd is None:
            return True
        left = self.cap_usd - self.spent_usd
        if self._dearest_usd is None:
            fits = not n_in_flight and left > _ROUNDING
        else:
            fits = (n_in_flight + 1) * self._dearest_usd <= left + _ROUNDING
        self.has_stopped |= not fits and not n_in_flight
        return fits
