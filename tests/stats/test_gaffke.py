import math

import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval, p_value


def observed(values, low=0.0, high=1.0):
    return BoundedMean(values, values, low, high)


def pairs(both, only_a, only_b, neither):
    return observed(np.repeat([0.0, 1.0, -1.0, 0.0], [both, only_a, only_b, neither]), -1, 1)


@pytest.mark.parametrize(("passed", "n"), [(0, 1), (1, 1), (0, 30), (28, 30), (95, 100), (7, 9000)])
def test_pass_rates_get_the_clopper_pearson_interval(passed, n):
    expected = stats.binomtest(passed, n).proportion_ci(0.95, "exact")
    assert interval(observed(np.arange(n) < passed), 0.95) == pytest.approx(expected, abs=1e-11)


def test_eight_wins_and_no_loss_is_the_exact_mcnemar_figure():
    assert p_value(pairs(50, 8, 0, 42)) == 0.0078125


@pytest.mark.parametrize(("only_a", "only_b"), [(1, 0), (10, 2), (3, 3), (150, 200), (900, 10)])
def test_pass_fail_pairs_get_the_exact_mcnemar_test(only_a, only_b):
    expected = stats.binomtest(only_a, only_a + only_b).pvalue
    assert p_value(pairs(40, only_a, only_b, 5)) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        (pairs(100, 0, 0, 0), (-0.0362, 0.0362)),
        (pairs(85, 10, 2, 3), (0.004, 0.161)),
        (pairs(500, 200, 150, 150), (0.012, 0.087)),
        (observed(np.repeat([0.6, 0.7, 0.8, 0.9, 1.0], 20)), (0.759, 0.830)),
    ],
)
def test_known_intervals(law, expected):
    assert interval(law, 0.95) == pytest.approx(expected, abs=5e-4)


def test_bounds_are_quantiles_of_the_randomly_weighted_mean():
    rng = np.random.default_rng(1)
    values = rng.beta(0.5, 3, 12)
    weights = rng.dirichlet(np.ones(13), 200_000)
    lower = np.quantile(weights @ np.append(values, 0), 0.025)
    upper = np.quantile(weights @ np.append(values, 1), 0.975)
    assert interval(observed(values), 0.95) == pytest.approx((lower, upper), rel=0.01)


def test_a_missing_item_fails_for_the_lower_bound_and_passes_for_the_upper():
    law = BoundedMean([1] * 80 + [0] * 20, [1] * 90 + [0] * 10, 0, 1)
    assert law.lower(0.025) == pytest.approx(stats.beta.ppf(0.025, 80, 21))
    assert law.upper(0.025) == pytest.approx(stats.beta.ppf(0.975, 91, 10))


def test_cost_without_a_ceiling_has_only_a_lower_bound():
    law = BoundedMean([0.2, 0.3, 0.0], [0.2, 0.3, math.inf], 0, math.inf)
    assert law.lower(0.025) == observed([0.2, 0.3, 0.0]).lower(0.025) > 0
    assert (law.upper(0.025), law.p_below(1e9)) == (math.inf, 1)


def test_rounding_noise_is_no_evidence():
    noisy = observed(np.full(100, 0.1 + 0.2 - 0.3) * np.arange(100), -1, 1)
    assert p_value(noisy) == 1
    assert interval(noisy, 0.95) == pytest.approx(interval(pairs(100, 0, 0, 0), 0.95))


def test_a_value_that_rounding_took_past_the_range_counts_as_its_end():
    assert interval(observed([0.1 + 0.2] * 5, 0, 0.3), 0.95)[1] == 0.3


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (4, 1), (100, -1e6)])
def test_units_do_not_matter(scale, shift):
    values = np.random.default_rng(2).random(40)
    rescaled = interval(observed(values * scale + shift, shift, scale + shift), 0.95)
    assert (np.array(rescaled) - shift) / scale == pytest.approx(interval(observed(values), 0.95))


def test_many_continuous_values_approach_the_t_interval():
    values = np.random.default_rng(3).random(10_000)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(observed(values), 0.95) == pytest.approx(expected, abs=1e-4)
