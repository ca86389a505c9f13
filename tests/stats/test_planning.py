import math

import numpy as np
import pytest

from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.planning import more_items


def more(values, above, low=0.0, high=1.0):
    return more_items(values, values, low, high, above=above, alpha=0.025)


def test_all_passing_needs_the_closed_form_count():
    assert more(np.ones(10), 0.95) == math.ceil(math.log(0.025) / math.log(0.95)) - 10


@pytest.mark.parametrize(
    ("pattern", "above"),
    [([1] * 17 + [0] * 3, 0.8), ([1, 1, -1, 0, 0, 0, 0, 0], 0.1), ([0.2, 0.5, 0.9], 0.52)],
)
def test_that_many_more_decide_and_a_fifth_fewer_do_not(pattern, above):
    def lower(extra):
        values = np.tile(pattern, 1 + math.ceil(extra / len(pattern)))
        return BoundedMean(values, values, -1, 1).lower(0.025)

    needed = more(pattern, above, low=-1)
    assert lower(0.8 * needed) < above <= lower(needed)
    assert len(str(needed).rstrip("0")) <= 2


def test_none_are_needed_once_the_bound_is_there():
    assert more(np.ones(100), 0.9) == more([], 0) == 0


@pytest.mark.parametrize(
    ("values", "above"), [([1, 0], 0.5), ([1, 0], 0.7), ([], 0.5), ([0.1 + 0.2] * 3, 0.3), ([1], 1)]
)
def test_no_number_helps_a_mean_that_is_not_above(values, above):
    assert more(values, above) is None


def test_no_number_helps_without_a_floor():
    assert more([5, 6], 0, low=-math.inf, high=math.inf) is None


@pytest.mark.parametrize("values", [[0, 1], [0, 0.5, 1]])
@pytest.mark.parametrize("gap", [1e-3, 1e-7])
def test_a_tiny_gap_needs_the_normal_count(values, gap):
    assert more(values, 0.5 - gap) == pytest.approx((1.96 * np.std(values) / gap) ** 2, rel=0.06)
