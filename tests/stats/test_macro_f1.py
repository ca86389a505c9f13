from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from evaluation_harness.stats.law import interval
from evaluation_harness.stats.macro_f1 import NO_CLASS, UNANSWERED, MacroF1, MacroF1Law

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def items(lowest, most=30):
    """Each item's class, its answer and its group. No item is of the class 4."""
    item = st.tuples(st.integers(0, 3), st.integers(lowest, 4), st.integers(0, 5))
    return st.lists(item, min_size=1, max_size=most).map(lambda rows: np.array(rows).T)


def macro_f1(true, answers, groups=None):
    return MacroF1(np.array(true), np.arange(len(true)), np.array(answers), groups)


def bounds(found):
    return interval(MacroF1Law(found, found), 0.95)


@given(items(NO_CLASS))
def test_it_is_scikit_learns_over_the_items_classes(sample):
    true, answers, _ = sample
    theirs = f1_score(true, answers, average="macro", labels=np.unique(true))
    assert macro_f1(true, answers).estimate == pytest.approx(theirs)


@given(items(NO_CLASS, most=12), st.integers(1, 3))
def test_no_answer_scores_as_the_worst_of_all_wrong_answers(sample, n_failed):
    true, answers, _ = sample
    rest = list(answers[n_failed:])
    wrong = [[one for one in range(NO_CLASS, 4) if one != own] for own in true[:n_failed]]
    worst = min(macro_f1(true, [*some, *rest]).estimate for some in product(*wrong))
    assert macro_f1(true, [UNANSWERED] * len(wrong) + rest).estimate == pytest.approx(worst)


@given(items(UNANSWERED), st.integers(0, 99), st.booleans())
def test_the_interval_holds_the_estimate_whatever_the_order(sample, seed, is_grouped):
    true, answers, groups = sample
    order = np.random.default_rng(seed).permutation(len(true))
    first = macro_f1(true, answers, groups if is_grouped else None)
    second = macro_f1(true[order], answers[order], 9 - groups[order] if is_grouped else None)
    low, high = bounds(first)
    assert (first.estimate, low, high) == (second.estimate, *bounds(second))
    assert 0 <= low <= first.estimate <= high <= 1
    assert low < high


@given(items(NO_CLASS))
def test_the_bias_is_that_of_leaving_out_each_group_in_turn(sample):
    true, answers, groups = sample
    found, kept = macro_f1(true, answers, groups), [groups != one for one in np.unique(groups)]
    others = [macro_f1(true[k], answers[k]).estimate for k in kept if k.any()] or [found.estimate]
    expected = (len(kept) - 1) * (np.mean(others) - found.estimate)
    assert found.spread()[0] == pytest.approx(expected, abs=1e-12)


def test_a_perfect_arm_is_as_uncertain_as_its_rarest_class_makes_it():
    even, uneven = [0, 1] * 50, [0] * 98 + [1] * 2
    assert bounds(macro_f1(even, even)) == pytest.approx(binomtest(100, 100).proportion_ci())
    assert bounds(macro_f1(uneven, uneven))[0] < 0.65
