"""What a reader with no manual sees first: what to ship, the gain, the risk and the next step."""

import pytest

from evaluation_harness.catalog.terms import explained
from evaluation_harness.text.terms import TERMS
from support.browser import watched_page

GOOD, FAIR, POOR = ([1] * n + [0] * (100 - n) for n in (90, 88, 30))


def answer(project):
    return project.json("goals --goal g")["recommendation"]


def test_an_established_answer_says_what_to_ship_and_how_much_better_it_is(project):
    project.create("d", [{"id": k, "text": f"t{k}", "label": "x"} for k in range(100)])
    project.arm("new", "def answer(text): return 'x' if int(text[1:]) < 90 else ''")
    project.arm("old", "def answer(text): return 'x' if int(text[1:]) < 30 else ''")
    project.goal(baseline="old")
    found = project.json("run --goal g")["recommendation"]
    assert found["summary"] == (
        "Use new. It gets 90.0% right, 60.0 points more than old, which you use today. "
        "It is shown to be the best of the 2 arms (95% confidence)."
    )
    assert (found["shortfall"], found["next_step"]) == (0, "Ship it.")


@pytest.mark.parametrize(
    ("baseline", "margin", "headline", "next_step"),
    [
        ("poor", 0, "good is the best so far", "Ship it if you can accept that risk. About"),
        ("fair", 0, "good leads, but is not yet shown to beat fair", "Keep fair for now"),
        ("good", 0, "good is the best so far", "Keep it for now."),
        ("good", 0.1, "Keep good", "Change nothing."),
    ],
)
def test_the_next_step_depends_on_what_is_shown_against_the_arm_in_use(
    project, baseline, margin, headline, next_step
):
    scores = {"good": GOOD, "fair": FAIR, "poor": POOR}
    project.scores(scores, baseline=baseline, decide={"margin": margin})
    found = answer(project)
    assert found["headline"] == headline
    assert found["next_step"].startswith(next_step)
    assert ("not shown to be better than fair" in found["risk"]) == (baseline == "fair")


def test_nothing_says_to_ship_an_arm_that_a_policy_blocks(project):
    project.scores({"good": GOOD, "poor": POOR})
    project.policy({"min": 0.99})
    found = answer(project)
    assert found["headline"] == "good would be the choice, but cannot ship yet"
    assert found["next_step"].startswith("Hold the release until it passes the policy “p”.")


def test_a_blocked_answer_names_an_arm_that_may_ship_and_the_strip_marks_the_block(project):
    costs = {"cost_usd": lambda arm, _: 2 if arm == "good" else 1}
    project.scores({"good": GOOD, "poor": POOR}, columns=costs, decide={"margin": 0.8})
    project.policy({"min": 0.7})
    view = project.json("goals --goal g")
    assert view["recommendation"]["next_step"].endswith("may ship is good, which scores 90.0%.")
    assert [step["blocked"] for step in view["margins"]["steps"]] == [False, True]


def test_a_worse_arm_is_advised_only_with_the_limit_that_todays_breaks(project):
    latencies = {"latency_ms": lambda arm, _: 900 if arm == "good" else 100}
    scores = {"good": GOOD, "poor": POOR, "none": [0] * 100}
    limits = {"limits": {"latency_ms": {"max": 500}}}
    project.scores(scores, columns=latencies, baseline="good", decide=limits)
    found = answer(project)
    assert "good is ruled out, since it breaks the limit on latency per call." in found["gain"]
    assert found["risk"].endswith("It scores clearly worse than good.")


@pytest.mark.parametrize(
    ("scores", "next_step"),
    [
        (
            {"a": [1] * 60 + [""] * 40, "b": POOR},
            "Before you act on this, look into the failures of a.",
        ),
        (
            {"a": GOOD, "b": [1] * 20 + [""] * 80},
            "Before you act on this, look into the failures of b.",
        ),
        ({"a": [0] * 100, "b": [0] * 100}, "Do not decide yet. Read some answers"),
    ],
)
def test_a_wide_margin_does_not_make_it_safe_to_ship(project, scores, next_step):
    project.scores(scores, decide={"margin": 0.2})
    found = answer(project)
    assert found["evidence"] == "established"
    assert found["next_step"].startswith(next_step)


def test_an_amount_is_given_in_its_unit_and_as_a_share_of_the_baselines(project):
    measure = {"range": [0, 10], "better": "lower", "label": "wait", "unit": "minutes"}
    project.scores({"new": [1] * 50, "old": [4] * 50}, measure=measure, baseline="old")
    assert answer(project)["gain"] == (
        "Its wait is 1.000 minutes (lower is better), 75% less than the 4.000 of old, "
        "which you use today."
    )


def test_an_axis_leaves_out_a_unit_that_has_no_room_and_keeps_the_name_whole(project):
    measure = {"range": [0, 10], "label": "time in the queue", "unit": "minutes for each caller"}
    project.scores({"new": [1] * 50, "old": [4] * 50}, measure=measure)
    project.evh("catalog")
    page = (project.root / "site/goals/g.html").read_text()
    assert ">time in the queue (higher is better)</text>" in page


def test_a_word_in_a_name_or_a_command_is_not_taken_for_a_term():
    said = explained("my-arm and arm.v2 <b> beat 2 arms and more arms: `evh --arm x`", "", set())
    assert said.count('class="term"') == 1
    assert ">arms</a> and more arms: <code>evh --arm x</code>" in said
    assert "&lt;b&gt;" in said


@pytest.fixture
def site(project):
    scores = {"good": GOOD, "fair": FAIR, "poor": POOR}
    project.scores(scores, baseline="poor", title="Which classifier should route the tickets?")
    project.evh("catalog")
    return (project.root / "site").as_uri()


@pytest.mark.parametrize("path", ["index.html", "goals/g.html"])
def test_the_whole_answer_is_on_a_phones_first_screen(browser, site, path):
    with watched_page(browser, site, viewport={"width": 375, "height": 812}) as page:
        page.goto(f"{site}/{path}")
        brief = page.locator(".brief")
        for words in ("90.0%", "60.0 points more than poor", "At worst it is", "Ship it if"):
            assert words in brief.inner_text()
        box = brief.bounding_box()
        assert box["y"] + box["height"] <= 812


def test_a_terms_meaning_is_one_tap_away(browser, site):
    with watched_page(browser, site, viewport={"width": 375, "height": 812}) as page:
        page.goto(f"{site}/goals/g.html")
        page.click("#recommendation .term")
        meaning = page.locator(".meaning")
        assert TERMS["provisional"] in meaning.inner_text()
        box = meaning.bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= 375
        assert page.url.endswith("goals/g.html")
        page.keyboard.press("Escape")
        assert meaning.count() == 0
    with watched_page(browser, site, java_script_enabled=False) as page:
        page.goto(f"{site}/goals/g.html")
        page.click("#recommendation .term")
        assert page.inner_text("dt:target + dd") == TERMS["provisional"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("api/goals/g.json", '"shortfall":0.0', '"shortfall":0.00'),
        ("index.html", "At worst it is ", "At worst it is 0"),
        ("goals/g.html", ">Under ", ">Over "),
    ],
)
def test_verify_recomputes_the_shortfall_and_the_strip(project, site, path, old, new):
    file = project.root / "site" / path
    file.write_text(file.read_text().replace(old, new))
    problems = [one["problem"] for one in project.json("verify site", code=1)["findings"]]
    assert any("scores" in problem for problem in problems)
