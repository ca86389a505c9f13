import math

import numpy as np
import pytest
from scipy import stats

from evaluation_harness.stats.law import interval, p_value
from evaluation_harness.stats.student import UnboundedMean


@pytest.mark.parametrize("n", [2, 5, 300])
def test_it_is_the_one_sample_t_test(n):
    values = np.random.default_rng(n).lognormal(size=n)
    expected, law = stats.ttest_1samp(values, 1.2), UnboundedMean(values)
    assert interval(law, 0.9) == pytest.approx(expected.confidence_interval(0.9))
    assert p_value(law, 1.2) == pytest.approx(expected.pvalue)
    assert law.approximate


@pytest.mark.parametrize("values", [[], [3.0], [0.0] * 9, [0.1] * 7, [0.1 + 0.2, 0.3]])
def test_values_without_spread_get_no_bounds(values):
    assert interval(UnboundedMean(values), 0.95) == (-math.inf, math.inf)
