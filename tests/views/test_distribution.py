"""Every value is in the one bin whose ends hold it, whatever the values are."""

from datetime import date
from itertools import combinations, pairwise

import numpy as np
import pytest

from evaluation_harness.catalog.distribution_charts import number_chart
from evaluation_harness.text.notation import Notation
from evaluation_harness.views.items.distribution import Values
from evaluation_harness.views.items.field_numbers import values_of

RANDOM = np.random.default_rng(0)
CASES = {
    "one": [7.5],
    "constant": [3] * 500,
    "constant but for one": [3] * 500 + [1e9],
    "one outlier": [*range(100), 1e9],
    "outliers on both sides": [-1e6, *np.linspace(0, 1, 101), 1e6],
    "on the edges": [n / 10 for n in range(11)],
    "ten thousand": RANDOM.lognormal(5, 1, 10_000),
    "whole": RANDOM.integers(-30, 31, 10_000),
    "mostly zero": [0] * 990 + list(range(1, 11)),
    "tiny": RANDOM.random(50) * 1e-7,
    "huge and close": [1e15 + n for n in range(30)],
    "rounding error": [0.3 + n * 1e-16 for n in range(12)],
}


def chart_of(found):
    return number_chart("", found, "item", Notation(), "")


@pytest.mark.parametrize("case", CASES)
def test_the_bins_count_what_lies_between_their_ends(case):
    values = np.array(CASES[case], dtype=float)
    found = Values(values, {"failed": 2, "hidden": 0}).distribution()
    assert (found.least, found.most, found.unknown) == (values.min(), values.max(), {"failed": 2})
    assert sum(one.n for one in found.bins) == len(values)
    assert len(found.bins) <= 24
    for one in found.bins:
        low, high = (
            -np.inf if one.low is None else one.low,
            np.inf if one.high is None else one.high,
        )
        is_closed = found.binned_by == "value" or (
            one is found.bins[-1] and found.binned_by == "range"
        )
        assert one.n == ((values >= low) & ((values < high) | (is_closed & (values == high)))).sum()
    chart = chart_of(found)
    assert len({row.label for row in chart.rows}) == len(found.bins)
    assert all((chart.length(row.share, 84) > 1.5) == (row.n > 0) for row in chart.rows)
    for a, b in combinations(chart.ticks, 2):
        assert a.extent[1] <= b.extent[0] or b.extent[1] <= a.extent[0]


def test_an_outlier_stands_apart_and_does_not_squeeze_the_rest():
    rows = chart_of(Values(np.array(CASES["one outlier"]), {}).distribution()).rows
    assert [(row.label, row.n) for row in (rows[0], *rows[-2:])] == [
        ("0 to 4", 5),
        ("95 to 99", 5),
        ("100 or more", 1),
    ]


def test_a_parent_far_from_its_child_shares_its_bins():
    found = Values(np.arange(1000.0, 1010), {}).compared(Values(np.arange(100.0), {}))
    assert [(one.low, one.high) for one in found.bins] == [
        (p.low, p.high) for p in found.parent.bins
    ]
    assert all(
        not (own.n and theirs.n) for own, theirs in zip(found.bins, found.parent.bins, strict=True)
    )


@pytest.mark.parametrize("step", [1, 3, 11, 90, 4000, 182_000])
def test_days_fall_in_the_calendars_bins(step):
    days = [date.fromordinal(date.max.toordinal() - step * n) for n in range(1, 21)]
    found = values_of([f"{day}T10:00:00+00:00" for day in days], "date").distribution()
    assert all(a.high == b.low for a, b in pairwise(found.bins))
    for one in found.bins:
        assert one.n == sum(one.low.date() <= day < one.high.date() for day in days)
    assert len(chart_of(found).rows) <= 22


def test_text_is_read_as_numbers_only_if_all_of_it_is():
    numbers = [str(n) for n in range(20)]
    assert values_of([*numbers, "", None], "text").unknown == {"no value": 2}
    for column in ([*numbers, "many"], [*numbers, "02134"], [*numbers, "1,250"], numbers[:5]):
        assert values_of(column, "text") is None
    odd = values_of([1, [2, 3], 10**400], "number")
    assert (odd.known.tolist(), odd.unknown) == ([1], {"a list of values": 1, "out of range": 1})
