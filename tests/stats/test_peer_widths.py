"""Intervals beside those that Oloproof 0.1.0a20 gave for the same inputs."""

import json

import numpy as np
import pytest

from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval

# The least and the most that the candidate's lead can be, for each kind of pair.
PAIRS = {
    "both_pass": (0, 0),
    "both_fail": (0, 0),
    "candidate_only": (1, 1),
    "baseline_only": (-1, -1),
    "candidate_missing_baseline_pass": (-1, 0),
}


@pytest.fixture
def cases(shared_data):
    return json.loads((shared_data / "peer-decisions.json").read_text(encoding="utf-8"))


def law_of(inputs):
    if "value_counts" in inputs:
        whole = inputs["range"]
        rows = [((value, value), count) for value, count in inputs["value_counts"]]
        rows.append((whole, inputs["n_missing"]))
    else:
        whole, rows = (-1, 1), [(ends, inputs[kind]) for kind, ends in PAIRS.items()]
    ends, counts = zip(*rows, strict=True)
    return BoundedMean(*np.repeat(ends, counts, axis=0).T, *whole)


def test_means_and_pairs_are_at_most_four_fifths_as_wide(cases):
    ratios = {
        case["name"]: np.ptp(interval(law_of(case["inputs"]), 0.95)) / np.ptp(case["interval"])
        for case in cases
        if "n_pass" not in case["inputs"]
    }
    assert len(ratios) == 14
    assert max(ratios.values()) <= 0.8, ratios
