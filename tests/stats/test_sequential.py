import math

import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval
from evaluation_harness.stats.sequential import BettingMean


def observed(values, low=0.0, high=1.0):
    return BettingMean(values, values, low, high)


def test_a_clear_pass_stops_early():
    def stop(values):
        return next(n for n in range(5, 501, 5) if observed(values[:n]).p_above(0.8) <= 0.025)

    stops = [stop(values) for values in np.random.default_rng(0).random((200, 500)) < 0.95]
    assert np.median(stops) <= 60
    assert np.quantile(stops, 0.9) <= 100


def test_wealth_on_passes_is_near_the_arcsine_mixture_of_bets():
    wealth = stats.arcsine.expect(lambda share: (1 + share / 4) ** 38 * (1 - share) ** 2)
    assert observed(np.arange(40) < 38).p_above(0.8) == pytest.approx(1 / wealth, rel=1e-4)


def test_peeking_costs_some_width_but_not_double():
    values = np.random.default_rng(1).choice([-1.0, 0.0, 1.0], 300, p=[0.05, 0.8, 0.15])
    lower, upper = interval(observed(values, -1, 1), 0.95)
    fixed_lower, fixed_upper = interval(BoundedMean(values, values, -1, 1), 0.95)
    assert lower < fixed_lower < fixed_upper < upper
    assert upper - lower < 2 * (fixed_upper - fixed_lower)


def test_an_open_range_has_one_bound():
    lower, upper = interval(observed(np.full(50, 3.0), high=math.inf), 0.95)
    assert 2.5 < lower < 3
    assert upper == math.inf


def test_overwhelming_evidence_does_not_overflow():
    assert observed(np.ones(100_000)).p_above(5e-324) == 0
