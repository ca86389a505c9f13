"""How figures are written for a reader, and what `label` and `unit` change."""

import pytest

from evaluation_harness.text.notation import SHARE, Notation


@pytest.mark.parametrize(
    ("written", "right"),
    [
        (SHARE.level(0.8912), "89.1%"),
        (SHARE.level(1), "100.0%"),
        (SHARE.level(0.9996), "99.96%"),
        (SHARE.level(0.0002), "0.02%"),
        (SHARE.difference(-0.0326), "−3.3 points"),
        (SHARE.difference(0.0003, short=True), "+0.03"),
        (SHARE.difference(1e-17), "0.0 points"),
        (SHARE.difference(0.94 - 0.6225), SHARE.difference(127 / 400)),
        (SHARE.bound(0.0321), "3.3 points"),
        (SHARE.bound(0.07), "7.0 points"),
        (SHARE.exact(0.07), "7%"),
        (SHARE.exact(0.01, is_gap=True), "1 point"),
        (Notation("$").difference(-0.0042), "−$0.00420"),
        (Notation("ms").bound(1234.2), "1,235 ms"),
        (Notation(decimals=3).bound(0.1661), "0.167"),
    ],
)
def test_a_figure_is_never_rounded_into_a_stronger_claim(written, right):
    assert written == right


@pytest.mark.parametrize(
    ("declared", "scores", "heading", "figure"),
    [
        ({"range": [0, 1]}, [0.5, 1], "ok", "75.0%"),
        ({"range": [0, 100], "unit": "%"}, [50, 100], "ok", "75.0%"),
        ({"range": [1, 5], "unit": "stars", "label": "Rating"}, [4, 5], "Rating (stars)", "4.500"),
        ({"range": [0, 1], "unit": "seconds"}, [0.5, 1], "ok (seconds)", "0.750"),
        ({"range": [0, 1], "unit": "€"}, [0.5, 1], "ok", "€0.750"),
    ],
)
def test_a_measure_is_shown_by_its_label_and_unit(project, declared, scores, heading, figure):
    project.scores({"a": scores}, measure=declared)
    table = project.evh("goals --goal g").stdout.partition("Rank")[2]
    titles, _, row = table.splitlines()[:3]
    assert heading in titles
    assert f" {figure} [" in row


def test_a_new_label_or_unit_leaves_the_scores_current(project):
    project.echo_items(3)
    project.arm("a", "def answer(text): return text")
    project.evh("run --goal g")
    project.goal(measures={"ok": {"type": "exact_match", "label": "Right", "unit": "%"}})
    assert project.standings()["a"]["rank"] == 1
