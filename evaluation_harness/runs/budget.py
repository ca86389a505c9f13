"""Tracks what one command spends, over all its arms and judges, and enforces its cost cap."""

from __future__ import annotations

from dataclasses import dataclass, field

# A tolerance for rounding errors, so that ten calls at 0.1 fit a cap of 1.
_ROUNDING = 1e-9


@dataclass
class Budget:
    """The money spent so far, and the cap that decides whether another call may start."""

    cap_usd: float | None = None
    spent_usd: float = 0.0
    n_unpriced: int = 0
    has_stopped: bool = False
    _dearest_usd: float | None = None
    _payee: object = None
    _dearest_of_others: dict[object, float | None] = field(default_factory=dict)

    def expect_prices_of(self, payee: object) -> None:
        """Switch to the system that the next calls go to. Only its own calls predict their cost."""
        self._dearest_of_others[self._payee] = self._dearest_usd
        self._payee, self._dearest_usd = payee, self._dearest_of_others.get(payee)

    def charge(self, cost_usd: float | None, *, succeeded: bool = True) -> None:
        """Record the cost of a finished call. A failed call counts only if its cost is known."""
        if succeeded or cost_usd is not None:
            self.n_unpriced += cost_usd is None
            self.spent_usd += cost_usd or 0.0
            self._dearest_usd = max(self._dearest_usd or 0.0, cost_usd or 0.0)

    def admits(self, n_in_flight: int) -> bool:
        """Return whether one more call fits under the cap, besides those in flight.

        A call's cost is known only afterwards. So each is assumed to cost as much as the most
        expensive one so far, and the first call runs alone.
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
