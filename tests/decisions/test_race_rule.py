"""Whether a stop holds, worked out from a board alone. The scores are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from evaluation_harness.decisions.board import Board, BoardArm, Column, Scale
from evaluation_harness.decisions.race import looks
from evaluation_harness.decisions.recommendation import choose, level_of_each_test
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.store.goals import Bounds, Decide

N = 100
SCALES = {"ok": Scale("ok", low=0, high=1), "cost": Scale("cost", better="lower", low=0)}


def arm(cells, cost=0.0, **details):
    """Fewer cells than items make a run that a race stopped."""
    left = ["not_reached"] * (N - len(cells))
    columns = {"ok": Column.of([*cells, *left]), "cost": Column.of([cost] * len(cells) + left)}
    state = "stopped_early" if left else "whole"
    return BoardArm("run", state, columns=columns, **{"raced": bool(left)} | details)


def standings(scales=SCALES, groups=None, decide=(), **arms):
    return Standings(
        Board(N, scales, arms, groups), "ok", None, Decide(tie_break=(), **dict(decide))
    )


def losing(n_lost, n=25, gap=0.0):
    return arm([gap] * n_lost + [1.0] * (n - n_lost))


BEST = arm([1.0] * N)


def test_the_looks_grow_by_half_and_end_before_the_last_item():
    assert looks(419) == [25, 38, 57, 86, 129, 194, 291]
    assert (looks(25), looks(26)) == ([], [25])


@pytest.mark.parametrize("n_arms", [2, 3, 30])
@pytest.mark.parametrize("n_lost", range(8, 17))
def test_a_stop_is_an_exact_sign_test_at_its_share_of_half_a_percent(n_arms, n_lost):
    others = {f"other{k}": BEST for k in range(n_arms - 1)}
    p = binomtest(n_lost, n_lost, alternative="greater").pvalue
    is_shown = p <= 0.005 / (4 * (n_arms - 1))
    assert standings(loser=losing(n_lost), **others).beaten == ["loser"] * bool(is_shown)


def test_the_last_rule_keeps_every_arm_and_four_fifths_of_its_chance():
    whole = {"a": BEST, "b": BEST}
    assert level_of_each_test(standings(**whole, c=losing(25, N))) == pytest.approx(0.025 / 2)
    assert level_of_each_test(standings(**whole, c=losing(25))) == pytest.approx(0.02 / 2)
    watched = standings(**whole, c=replace(BEST, raced=True))
    assert level_of_each_test(watched) == pytest.approx(0.02 / 2)


@pytest.mark.parametrize(
    "change",
    [
        {"decide": {"margin": 0.3}},
        {"decide": {"confidence_level": 0.999}},
        {"decide": {"limits": {"cost": Bounds(max=1)}}, "best": arm([1.0] * N, cost=2)},
        {"best": replace(BEST, stale="its arm has changed")},
        {"best": replace(BEST, wrote_reference=True)},
        {"loser": losing(13, n=26)},
        {"loser": losing(13, gap="scorer_error")},
        {"best": arm(["unreadable_reply"] * 5 + [1.0] * 95)},
        {"groups": np.arange(N)},
        {"scales": SCALES | {"ok": Scale("ok")}},
        {"scales": SCALES | {"ok": Scale("ok", better="lower", low=0, high=1)}},
        {"scales": SCALES | {"ok": Scale("ok", low=0, high=1, retired=True)}},
    ],
)
def test_a_stop_lapses_with_whatever_it_rested_on(change):
    arms = {"best": BEST, "other": losing(13, N), "loser": losing(13)}
    assert standings(**arms).beaten == ["loser"]
    changed = standings(**arms | change)
    assert changed.ruled_out["loser"] == "stop_lapsed"
    assert "loser" in changed.absent
    assert choose(changed).obstacle


def test_a_failure_counts_as_worst_and_an_unlabelled_item_not_at_all():
    assert standings(best=BEST, loser=losing(13, gap="error")).stops["loser"].behind == 13 / 25
    unlabelled = ["no_reference"] * 5
    best, loser = arm([*unlabelled, *[1.0] * 95]), arm([*unlabelled, *[0.0] * 20])
    assert standings(best=best, loser=loser).stops["loser"].behind == 1


@pytest.mark.parametrize(
    ("n_wrong", "n_failed", "rests"), [(0, 13, True), (8, 5, True), (13, 5, False), (13, 0, False)]
)
def test_a_stop_rests_on_failures_if_the_test_would_not_pass_without_them(n_wrong, n_failed, rests):
    loser = arm(["error"] * n_failed + [0.0] * n_wrong + [1.0] * (25 - n_failed - n_wrong))
    assert standings(best=BEST, loser=loser).stops["loser"].rests_on_failures is rests


def test_a_rival_whose_limit_is_unchecked_holds_its_stops_but_establishes_nothing():
    limits = {"limits": {"cost": Bounds(max=1)}}
    found = standings(decide=limits, best=arm([1.0] * N, cost=None), loser=losing(25))
    assert found.beaten == ["loser"]
    assert found.unchecked("best")
    assert choose(found).obstacle


def test_lower_is_better_turns_the_test():
    scales = SCALES | {"ok": Scale("ok", better="lower", low=0, high=1)}
    assert standings(scales, best=arm([0.0] * N), loser=losing(0)).beaten == ["loser"]


def test_a_stop_holds_up_to_the_widest_margin_that_any_rival_allows():
    """`erratic` scores more, and `steady` is the surer to be ahead."""
    arms = {
        "erratic": arm([0.0] * 4 + [1.0] * 96),
        "steady": arm([0.8] * N),
        "poor": losing(25, gap=0.0),
    }
    stop = standings(**arms).stops["poor"]
    widest = stop.widest_margin()
    assert stop.rival == "erratic"
    assert standings(decide={"margin": widest - 1e-6}, **arms).stops["poor"].rival == "steady"
    assert standings(decide={"margin": widest + 1e-6}, **arms).beaten == []


def test_a_beaten_rival_holds_a_stop_only_in_a_goal_without_limits():
    arms = {
        "late": arm([0.0] * 17 + [1.0] * 83),
        "early": arm([1.0] * 25 + [0.0] * 61),
        "never": losing(25),
    }
    assert {a: s.rival for a, s in standings(**arms).stops.items()} == {
        "early": "late",
        "never": "early",
    }
    limited = standings(decide={"limits": {"cost": Bounds(max=1)}}, **arms)
    assert (limited.beaten, limited.absent) == (["early"], ["never"])
    arms["late"] = replace(arms["late"], stale="its arm has changed")
    assert standings(**arms).beaten == []
