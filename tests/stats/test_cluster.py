import math

import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval, p_value


def observed(values, groups, low=0.0, high=1.0):
    return ClusteredMean(values, values, groups, low, high)


def correlated(clusters=40):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(clusters), rng.integers(3, 20, clusters))
    return (rng.random(len(groups)) < rng.beta(6, 2, clusters)[groups]).astype(float), groups


def test_it_matches_a_plain_studentized_bootstrap():
    def mean_and_error(totals, sizes):
        mean = totals.sum(axis=-1, keepdims=True) / sizes.sum(axis=-1, keepdims=True)
        return mean[..., 0], np.linalg.norm(totals - mean * sizes, axis=-1) / sizes.sum(axis=-1)

    values, groups = correlated()
    totals, sizes = np.bincount(groups, values), np.bincount(groups)
    drawn = np.random.default_rng(1).integers(40, size=(50_000, 40))
    mean, error = mean_and_error(totals, sizes)
    means, errors = mean_and_error(totals[drawn], sizes[drawn])
    expected = mean - error * np.quantile((means - mean) / errors, [0.975, 0.025])
    law = observed(values, groups)
    assert interval(law, 0.95) == pytest.approx(expected, abs=0.1 * error)
    assert (law.n_clusters, law.approximate) == (40, True)


def test_all_passing_counts_each_cluster_once():
    law = observed(np.ones(1000), np.arange(1000) // 50)
    assert interval(law, 0.95) == pytest.approx((stats.beta.ppf(0.025, 20, 1), 1))


@pytest.mark.parametrize("difference", [0.0, 0.1 + 0.2 - 0.3])
def test_identical_arms_are_not_known_to_be_equal(difference):
    law = observed(difference * (np.arange(200) // 5), np.arange(200) // 5, -1, 1)
    reach = 1 - 0.025 ** (1 / 40)
    assert interval(law, 0.95) == pytest.approx((-reach, reach))
    assert p_value(law) == 1


def test_one_failing_cluster_is_a_rare_event_among_clusters():
    groups = np.arange(600) // 20
    assert observed(groups > 0, groups).lower(0.025) == pytest.approx(stats.beta.ppf(0.025, 29, 2))


def test_clusters_that_happen_to_agree_claim_no_more_than_independent_items():
    values = np.tile([0.0, 1.0], 200) * np.random.default_rng(2).uniform(0.999, 1, 400)
    expected = interval(BoundedMean(values, values, 0, 1), 0.95)
    assert interval(observed(values, np.arange(400) // 10), 0.95) == expected


@pytest.mark.parametrize("clusters", [1, 2])
def test_one_or_two_clusters_say_almost_nothing(clusters):
    values, groups = np.linspace(0.4, 0.6, 100), np.arange(100) % clusters
    lower, upper = interval(observed(values, groups), 0.95)
    assert upper - lower > 0.8
    assert interval(observed(values, groups, -math.inf, math.inf), 0.95) == (-math.inf, math.inf)


def test_small_levels_give_ever_wider_but_useful_bounds():
    law = observed(*correlated())
    bounds = [law.lower(alpha) for alpha in (1e-6, 0.025 / 49, 0.025 / 4, 0.025)]
    assert bounds == sorted(set(bounds))
    assert bounds[0] > 0.3


def test_an_unknown_cost_removes_only_the_upper_bound():
    values, groups = correlated()
    lower, upper = interval(
        ClusteredMean(values, np.where(values, 1, math.inf), groups, 0, math.inf), 0.95
    )
    assert (lower, upper) == (observed(values, groups).lower(0.025), math.inf)


def test_only_values_next_to_a_simulated_bound_are_uncertain():
    law = observed(*correlated())
    for bound in interval(law, 0.95):
        assert law.uncertain_at(bound, 0.025)
        assert not law.uncertain_at(bound - 0.01, 0.025)
        assert not law.uncertain_at(bound + 0.01, 0.025)


def test_a_bound_that_was_not_simulated_is_never_uncertain():
    groups = np.arange(600) // 20
    law = observed(groups > 0, groups)
    assert not law.uncertain_at(law.lower(0.025) - 1e-6, 0.025)
