"""The corrected mean, on synthetic grades."""

import numpy as np
import pytest

from evaluation_harness.stats.corrected import CorrectedMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval


def judged(agreement, n_items=3000, seed=0):
    rng = np.random.default_rng(seed)
    grades = rng.random(n_items) < 0.7
    return grades * 1.0, (grades == (rng.random(n_items) < agreement)) * 1.0


def law(grades, cheap, n=300, low=0, high=1):
    return CorrectedMean(grades[:n], grades[:n], cheap[:n], cheap[n:], low, high)


def alone(grades, n=300):
    return interval(BoundedMean(grades[:n], grades[:n], 0, 1), 0.95)


def test_a_good_cheap_score_narrows_the_interval():
    grades, cheap = judged(0.95)
    low, high = interval(law(grades, cheap), 0.95)
    assert low < 0.7 < high
    assert high - low < 0.7 * np.ptp(alone(grades))


@pytest.mark.parametrize("agreement", [0.5, 0.0])
def test_a_useless_or_backward_cheap_score_leaves_the_grades_alone(agreement):
    grades, cheap = judged(agreement)
    found = law(grades, cheap)
    assert interval(found, 0.95) == pytest.approx(alone(grades))
    assert found.estimate(grades[:300], cheap[:300]) == pytest.approx(grades[:300].mean())


@pytest.mark.parametrize("n", [1, 2, 10, 30, 100, 1500, 1501, 3000])
def test_it_is_never_much_wider_than_the_grades_alone(n):
    for seed, agreement in enumerate([0.6, 0.7, 0.8, 0.9, 1.0]):
        grades, cheap = judged(agreement, seed=seed)
        assert np.ptp(interval(law(grades, cheap, n), 0.95)) <= 1.03 * np.ptp(alone(grades, n))


def test_the_estimate_takes_out_the_samples_luck():
    grades = np.array([1.0] * 270 + [0.0] * 30 + [1.0] * 1350 + [0.0] * 1350)
    found = law(grades, grades)
    assert found.weight > 0.5
    assert found.estimate(grades[:300], grades[:300]) == pytest.approx(0.9 - found.weight * 0.4)


def test_the_order_of_the_items_changes_nothing():
    grades, cheap = judged(0.9)
    rng = np.random.default_rng(1)
    order = np.concatenate([rng.permutation(300), 300 + rng.permutation(2700)])
    assert interval(law(grades[order], cheap[order]), 0.95) == interval(law(grades, cheap), 0.95)


def test_swapping_two_arms_mirrors_their_difference():
    grades, cheap = np.subtract(judged(0.95), judged(0.95, seed=1))
    forth, back = law(grades, cheap, low=-1), law(-grades, -cheap, low=-1)
    assert forth.weight == back.weight > 0
    assert (forth.lower(0.025), forth.p_above(0)) == (-back.upper(0.025), back.p_below(0))


def test_another_scale_gives_the_same_interval_on_that_scale():
    grades, cheap = judged(0.9)
    stretched = interval(law(1 + 4 * grades, 1 + 4 * cheap, low=1, high=5), 0.95)
    assert stretched == pytest.approx(1 + 4 * np.array(interval(law(grades, cheap), 0.95)))


def test_a_bound_and_its_p_value_agree():
    found = law(*judged(0.9))
    assert found.p_above(found.lower(0.01)) == pytest.approx(0.01, rel=1e-4)
    assert found.p_below(found.upper(0.01)) == pytest.approx(0.01, rel=1e-4)


def test_the_grades_that_it_asks_for_would_about_settle_it():
    grades, cheap = judged(0.9, n_items=3000)
    few = law(grades, cheap, 100)
    threshold = few.estimate(grades[:100], cheap[:100]) - 0.04
    times = round(1 + few.more_grades(1, threshold, 0.025) / 100)
    sample, scores = np.tile(grades[:100], times), np.tile(cheap[:100], times)
    many = CorrectedMean(sample, sample, scores, np.tile(cheap[100:], times), 0, 1)
    assert many.lower(0.025) == pytest.approx(threshold, abs=0.01)
    assert few.more_grades(1, threshold + 0.1, 0.025) is None
