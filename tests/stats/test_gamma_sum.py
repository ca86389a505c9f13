import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.gamma_sum import chance_negative


def by_recursion(weights):
    """The exact chance for exponentials: the shorter of two ends first, and the other forgets.

    Every term is positive, so it stays accurate in the far tails.
    """
    down, up = -weights[weights < 0], weights[weights > 0]
    chance = np.zeros((len(down) + 1, len(up) + 1))
    chance[1:, 0] = 1
    for left in range(2, len(down) + len(up) + 1):
        i = np.arange(max(1, left - len(up)), min(len(down), left - 1) + 1)
        j = left - i
        outlasts = down[i - 1] * chance[i, j - 1] + up[j - 1] * chance[i - 1, j]
        chance[i, j] = outlasts / (down[i - 1] + up[j - 1])
    return chance[-1, -1]


def by_integral(weights):
    distinct, counts = np.unique(weights, return_counts=True)
    return chance_negative(distinct, counts.astype(float))


def awkward_weights(rng):
    """A few crowds of weights, tied or not, whose sizes and scales differ wildly."""
    crowds = []
    for _ in range(rng.integers(2, 5)):
        count = rng.choice([1, 1, 2, 3, 10, 100, 300])
        scale = rng.choice([-1, 1]) * 10 ** rng.uniform(-rng.choice([1, 4, 17]), 0)
        shape = np.ones(count) if rng.random() < 0.5 else rng.normal(rng.integers(2), 1, count)
        crowds.append(scale * shape / rng.choice([1, count]))
    return np.concatenate(crowds)


def test_the_integral_matches_exact_recursion_on_awkward_weights():
    rng = np.random.default_rng(0)
    for _ in range(400):
        weights = awkward_weights(rng)
        assert by_integral(weights) == pytest.approx(by_recursion(weights), rel=1e-6, abs=1e-290)


@pytest.mark.parametrize("value", [0.5, 0.45, 0.3, 0.15])
def test_far_tails_keep_their_relative_accuracy(value):
    weights = np.random.default_rng(1).random(600) - value
    assert by_integral(weights) == pytest.approx(by_recursion(weights), rel=1e-9, abs=0)


def test_outliers_whose_skew_points_the_wrong_way():
    weights = np.concatenate([[0.7], [-0.4] * 3, np.full(3000, 0.49 / 3000)])
    assert by_integral(weights) == pytest.approx(by_recursion(weights), rel=1e-9)


def test_a_million_items_agree_with_the_beta_law():
    weights, shapes = np.array([-0.499, 0.501, 0.501]), np.array([5e5, 2e5, 3e5])
    assert chance_negative(weights, shapes) == pytest.approx(stats.beta.cdf(0.499, 5e5, 5e5))


@pytest.mark.parametrize(("weights", "chance"), [([0, 1, 2], 0), ([-2, -1, 0], 1), ([0], 0)])
def test_weights_of_one_sign(weights, chance):
    assert by_integral(np.array(weights, dtype=float)) == chance
