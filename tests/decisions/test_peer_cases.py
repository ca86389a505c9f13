"""Beside what Oloproof 0.1.0a20 was observed to decide."""

import json

import pytest

from support.data_project import DataProject

SINGLE = {"n_pass": 1, "n_fail": 0, "n_missing": "", "n_excluded": "n/a"}
PAIRED = {
    "both_pass": (1, 1),
    "candidate_only": (1, 0),
    "baseline_only": (0, 1),
    "both_fail": (0, 0),
    "candidate_missing_baseline_pass": ("", 1),
}


def decided(case, folder):
    project, inputs = DataProject.create_in(folder / case["name"]), case["inputs"]
    if "n_pass" in inputs:
        project.scores({"a": [score for key, score in SINGLE.items() for _ in range(inputs[key])]})
    elif "both_pass" in inputs:
        a, b = zip(*(pair for key, pair in PAIRED.items() for _ in range(inputs[key])), strict=True)
        project.scores({"a": a, "b": b}, baseline="b")
    else:
        values = [value for value, n in inputs["value_counts"] for _ in range(n)]
        project.scores(
            {"a": values + [""] * inputs["n_missing"]}, measure={"range": inputs["range"]}
        )
    rules = case["rule"] if isinstance(case["rule"], list) else [case["rule"]]
    project.policy(*rules, **case["policy_options"])
    done = project.evh("gate p --arm a --json", code=None)
    return json.loads(done.stdout)["decisions"], done.returncode


@pytest.fixture
def cases(shared_data):
    return json.loads((shared_data / "peer-decisions.json").read_bytes())


def test_every_single_pass_rate_is_decided_the_same(cases, tmp_path):
    singles = [case for case in cases if "n_pass" in case["inputs"]]
    assert len(singles) == 17
    for case in singles:
        ours, exit_code = decided(case, tmp_path)
        keys = ("interval", "status", "reason_codes")
        theirs = [case[key] if isinstance(case["rule"], list) else [case[key]] for key in keys]
        for decision, interval, status, codes in zip(ours, *theirs, strict=True):
            assert decision["metric"]["interval"] == pytest.approx(interval, abs=1e-9), case["name"]
            assert (decision["status"], decision["reason_codes"]) == (status, codes), case["name"]
        assert exit_code == case["exit_code"], case["name"]


def test_every_mean_and_pair_is_narrower_and_at_least_as_decided(cases, tmp_path):
    others = [case for case in cases if "n_pass" not in case["inputs"]]
    assert len(others) == 14
    for case in others:
        (ours,), _ = decided(case, tmp_path)
        (low, high), (peer_low, peer_high) = ours["metric"]["interval"], case["interval"]
        assert high - low <= 0.8 * (peer_high - peer_low), case["name"]
        assert case["status"] in (ours["status"], "INSUFFICIENT_EVIDENCE"), case["name"]
