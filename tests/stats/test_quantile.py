import math

import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.law import interval
from evaluation_harness.stats.quantile import Quantile, sample_quantile


@pytest.mark.parametrize(("n", "q"), [(10, 0.5), (100, 0.95), (1000, 0.99), (333, 0.1)])
def test_the_interval_and_estimate_match_scipy_and_numpy(n, q):
    values = np.random.default_rng(n).lognormal(size=n)
    expected = stats.quantile_test(values, p=q).confidence_interval(0.95)
    assert interval(Quantile(values, values, q, 0, math.inf), 0.95) == tuple(expected)
    assert sample_quantile(values, q) == np.quantile(values, q, method="inverted_cdf")


@pytest.mark.parametrize(("n", "upper"), [(71, math.inf), (72, 72)])
def test_a_p95_has_no_upper_bound_below_72_items(n, upper):
    values = np.arange(1.0, n + 1)
    assert Quantile(values, values, 0.95, 0, math.inf).upper(0.025) == upper


@pytest.mark.parametrize(("missing", "bounded"), [(1, True), (10, False)])
def test_enough_missing_latencies_remove_the_upper_bound(missing, bounded):
    lows, highs = np.arange(1.0, 201), np.arange(1.0, 201)
    lows[:missing], highs[:missing] = 0, math.inf
    assert math.isfinite(Quantile(lows, highs, 0.95, 0, math.inf).upper(0.025)) == bounded


def test_the_estimate_is_not_moved_by_rounding_or_by_an_infinite_neighbour():
    assert sample_quantile(np.arange(1, 101), 0.07) == 7
    assert sample_quantile([1, 2, math.inf, math.inf], 0.5) == 2


@pytest.mark.parametrize("values", [[], [1, math.nan]])
def test_an_estimate_needs_numbers(values):
    with pytest.raises(ValueError, match="at least one value"):
        sample_quantile(values, 0.5)
