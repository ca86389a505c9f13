import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.auc import RocAuc
from evaluation_harness.stats.law import interval


def sample(seed=0):
    positive = np.arange(150) < 40
    return np.round(np.random.default_rng(seed).normal(1.5 * positive), 1), positive


def test_the_estimate_is_the_mann_whitney_share_with_ties_counting_half():
    scores, positive = sample()
    wins = stats.mannwhitneyu(scores[positive], scores[~positive]).statistic
    assert RocAuc(scores, positive).estimate == wins / (40 * 110)


def test_the_p_value_is_the_best_markov_bound_on_the_binomial():
    law = RocAuc(*sample())
    shares, chances = np.arange(41) / 40, stats.binom.pmf(np.arange(41), 40, 0.7)
    knots = np.arange(-0.5, law.estimate, 1 / 400)
    best = min(chances @ np.maximum(shares - t, 0) / (law.estimate - t) for t in knots)
    assert law.p_above(0.7) == pytest.approx(best)


def test_perfect_separation_is_worth_as_many_passes_as_the_smaller_class():
    law = RocAuc(np.arange(100), np.arange(100) >= 80)
    assert interval(law, 0.95) == pytest.approx((0.025 ** (1 / 20), 1))


@pytest.mark.parametrize("positive", [[], [True, True], [False]])
def test_one_class_says_nothing(positive):
    law = RocAuc(np.arange(len(positive)), positive)
    assert (law.estimate, interval(law, 0.95)) == (None, (0, 1))
