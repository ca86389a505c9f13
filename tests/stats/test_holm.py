import math
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.stats.holm import holm


def test_it_stops_at_the_first_p_value_that_is_too_large():
    assert holm([0.04, 0.01, 0.03, 0.005], 0.05) == [False, True, False, True]


@given(st.lists(st.sampled_from([0, 0.01, 0.0125, 0.025, 0.05, 1]) | st.floats(0, 0.1), max_size=6))
def test_it_is_closed_testing_with_bonferroni(p_values):
    indices = range(len(p_values))
    subsets = [subset for size in indices for subset in combinations(indices, size + 1)]
    kept = [s for s in subsets if min(p_values[i] for i in s) > 0.05 / len(s)]
    assert holm(p_values, 0.05) == [not any(i in s for s in kept) for i in indices]


def test_nan_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        holm([math.nan], 0.05)
