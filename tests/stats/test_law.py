"""What every method promises."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.stats.auc import RocAuc
from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval, p_value
from evaluation_harness.stats.quantile import Quantile
from evaluation_harness.stats.sequential import BettingMean
from evaluation_harness.stats.student import UnboundedMean

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

METHODS = {
    "gaffke": lambda lows, highs, groups: BoundedMean(lows, highs, -1, 1),
    "betting": lambda lows, highs, groups: BettingMean(lows, highs, -1, 1),
    "quantile": lambda lows, highs, groups: Quantile(lows, highs, 0.5, -1, 1),
    "cluster": lambda lows, highs, groups: ClusteredMean(lows, highs, groups, -1, 1),
    "open cluster": lambda lows, highs, groups: ClusteredMean(
        lows, highs, groups, -math.inf, math.inf
    ),
    "t": lambda lows, highs, groups: UnboundedMean(lows),
    "auc": lambda lows, highs, groups: RocAuc(lows, groups % 100 < 4),
}

scores = st.one_of(st.sampled_from([-1.0, -0.0, 0.0, 0.1 + 0.2 - 0.3, 1.0]), st.floats(-1, 1))
samples = st.integers(0, 40).flatmap(
    lambda n: st.lists(st.tuples(scores, st.integers(0, 7)), min_size=n, max_size=n)
)
levels = st.sampled_from([0.25, 0.025, 0.025 / 49])


def columns(sample):
    return np.array([value for value, _ in sample]), np.array([group for _, group in sample])


@pytest.mark.parametrize("method", METHODS)
@given(sample=samples, seed=st.integers(0, 99))
def test_order_and_group_names_change_no_bit(method, sample, seed):
    values, groups = columns(sample)
    order = np.random.default_rng(seed).permutation(len(values))
    renamed = groups + 100 * (groups * 5 % 8)
    first = METHODS[method](values, values, groups)
    second = METHODS[method](values[order], values[order], renamed[order])
    assert repr(interval(first, 0.95)) == repr(interval(second, 0.95))
    assert p_value(first, 0.1) == p_value(second, 0.1)


@pytest.mark.parametrize("method", METHODS)
@given(sample=samples, alpha=levels)
def test_p_values_cross_alpha_at_the_bounds(method, sample, alpha):
    values, groups = columns(sample)
    law = METHODS[method](values, values, groups)
    lower, upper = law.lower(alpha), law.upper(alpha)
    assert lower <= upper
    assert law.p_above(lower - 1e-7) <= alpha < law.p_above(max(lower, -1e9) + 1e-7)
    assert law.p_below(upper + 1e-7) <= alpha < law.p_below(min(upper, 1e9) - 1e-7)


@pytest.mark.parametrize("method", ["gaffke", "betting", "quantile"])
@given(sample=samples, alpha=levels)
def test_missing_only_widens(method, sample, alpha):
    values, groups = columns(sample)
    whole = METHODS[method](values, values, groups)
    holed = METHODS[method](np.where(groups, values, -1), np.where(groups, values, 1), groups)
    assert holed.lower(alpha) <= whole.lower(alpha) + 1e-9
    assert holed.upper(alpha) >= whole.upper(alpha) - 1e-9


@pytest.mark.parametrize("method", ["gaffke", "betting", "quantile", "cluster", "t"])
@given(sample=samples)
def test_swapping_the_arms_mirrors_the_interval(method, sample):
    values, groups = columns(sample)
    lower, upper = interval(METHODS[method](values, values, groups), 0.95)
    assert interval(METHODS[method](-values, -values, groups), 0.95) == (-upper, -lower)


@pytest.mark.parametrize("method", ["gaffke", "betting", "quantile", "cluster"])
def test_no_items_leave_the_whole_range(method):
    law = METHODS[method]([], [], [])
    assert (interval(law, 0.95), p_value(law)) == ((-1, 1), 1)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: BoundedMean([math.nan], [math.nan], 0, 1),
        lambda: BoundedMean([1.1], [1.1], 0, 1),
        lambda: BoundedMean([1], [0], 0, 1),
        lambda: BoundedMean([1], [1, 1], 0, 1),
        lambda: BoundedMean([], [], 1, 0),
        lambda: BoundedMean([1], [1], 0, 1).lower(0),
        lambda: BoundedMean([1], [1], 0, 1).p_above(math.nan),
        lambda: interval(BoundedMean([1], [1], 0, 1), 95),
        lambda: UnboundedMean([1, math.inf]),
        lambda: Quantile([1], [1], 95, 0, 1),
        lambda: ClusteredMean([1], [1], [0, 1], 0, 1),
        lambda: RocAuc([math.nan, 1], [True, False]),
    ],
)
def test_misuse_is_refused(misuse):
    with pytest.raises(ValueError, match=r"\w"):
        misuse()


def test_the_slow_parts_of_scipy_are_not_imported():
    modules = ("auc", "cluster", "holm", "planning", "quantile", "sequential", "student")
    code = "".join(f"import evaluation_harness.stats.{name}\n" for name in modules)
    loaded = subprocess.check_output(
        [sys.executable, "-c", code + "import sys; print(*sys.modules)"], text=True
    ).split()
    assert "scipy.special" in loaded
    assert not {"scipy.stats", "scipy.optimize"} & set(loaded)
