"""A goal with stopped arms on every surface: none may fail, or take such a run for a whole one."""

import asyncio
import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from mcp import Client
from playwright.sync_api import expect

from evaluation_harness.mcp_server import build_server
from evaluation_harness.store.content import read_entries
from support.browser import chromium
from support.data_project import DataProject
from support.racers import N, enter, stops, verdict
from support.sheets import hand_in, hand_out
from support.tampering import first_finding_after


def race_in(folder, flags="", **goal):
    project = DataProject.create_in(folder, egress=["raw_inputs", "raw_outputs"])
    rows = [{"id": f"zq{k}", "text": f"t{k}", "label": f"t{k}", "team": k % 2} for k in range(N)]
    project.create("d", rows, f"--public-field team {flags}")
    project.goal(**goal)
    project.policy({"min": 0.5})
    enter(project, "poor", 0.9, replicates=2)
    project.evh("run --goal g")
    for name, rate in {"best": 1.0, "fair": 0.7, "poor": 0.0}.items():
        enter(project, name, rate, replicates=2)
    project.evh("run --goal g --race")
    assert set(stops(project)) == {"fair", "poor"}
    return project


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    project = race_in(tmp_path_factory.mktemp("raced"))
    project.evh("catalog")
    return project


@pytest.mark.parametrize("flags", ["", "--hide-text"])
def test_a_site_and_a_copy_decide_as_the_project_does(tmp_path, flags):
    project = race_in(tmp_path / "project", flags)
    project.evh("copy-data --out", tmp_path / "copy")
    copy = DataProject(tmp_path / "copy")
    assert copy.json("goals --goal g")["arms"] == project.json("goals --goal g")["arms"]
    assert json.loads(copy.files()["data/published.json"])["format"] == 2
    copy.evh("catalog")
    assert "2 stops of races" in copy.evh("verify site").stdout
    published = b"".join(copy.files(".").values())
    entries = read_entries(project.project, project.dataset("d"))
    assert (b"zq17" in published) == (not flags)
    assert not flags or not any(entry["sha256"].encode() in published for entry in entries)


@pytest.mark.parametrize(
    ("path", "pattern", "replacement"),
    [
        ("api/goals/g.json", '"stopped_after":25', '"stopped_after":38'),
        ("api/goals/g.json", '"stopped_by":"best"', '"stopped_by":"fair"'),
        ("api/scores/g/0-poor.json", '"raced":true', '"raced":false'),
        # One more item, which makes a size at which no race looks.
        ("api/scores/g/0-poor.json", r'("ok".*?)"not_reached","not_reached"', r"\g<1>0.0,0.0"),
    ],
)
def test_verify_tests_each_stop_again(raced, tmp_path, path, pattern, replacement):
    site = DataProject(tmp_path)
    for name, data in raced.files("site").items():
        site.write(name, data)
    assert "scores" in first_finding_after(site, path, pattern, replacement)


@pytest.mark.parametrize(
    ("path", "pattern"),
    [
        ("arms/fair.html", r"(?s)(<dl class=.stats.>.*?<dd>.*?>)\d+"),
        ("arms/fair.html", r"(stopped it after )\d+"),
        ("arms/fair.html", r"(It answered <[^>]*>)\d+"),
        ("arms/best.html", r"(Ranks <[^>]*>)\d+"),
        ("arms/best.html", r"(?s)(team: <bdi>.*?<span[^>]*>)\d+"),
        ("goals/g.html", r"(under why[^<]*stopped it after )\d+"),
        ("goals/g.html", r"(<small[^>]*>stopped after )\d+"),
    ],
)
def test_verify_checks_what_pages_say_of_each_arm(raced, tmp_path, path, pattern):
    site = DataProject(tmp_path)
    for name, data in raced.files("site").items():
        site.write(name, data)
    assert "the page shows" in first_finding_after(site, path, pattern, r"\g<1>987")


def test_reading_commands_say_that_the_run_was_stopped(raced):
    assert raced.evh("runs").stdout.count("stopped by a race") == 2
    compared = raced.json("compare best poor --goal g")
    assert (compared["metrics"]["ok"]["wins"], compared["metrics"]["ok"]["n_missing"]) == (25, 0)
    assert compared["metrics"]["ok"]["method"] == "betting_sequence"
    for command in ("compare best poor", "diff", "diff --markdown"):
        assert "the 25 items that it reached" in raced.evh(f"{command} --goal g").stdout
    (poor,) = raced.json("diff --goal g")["arms"]
    assert len(poor["broken"]) <= 25
    history = raced.evh("history --goal g").stdout
    assert "The latest whole run of poor is stale" in history
    assert "2 runs that did not reach every item" in history


def test_an_unreached_item_is_no_failure_and_no_disagreement(raced):
    assert raced.json("inspect --goal g --failed")["n_matching"] == 0
    assert raced.json("inspect --goal g --disagree --arm best --arm poor")["n_matching"] == 25
    by_team = raced.evh("inspect --goal g --by team").stdout
    assert sum(map(int, re.findall(r"poor \(stopped; on (\d+)", by_team))) == 25


def test_mcp_gives_the_stops(raced):
    async def ask():
        async with Client(build_server(raced.root)) as client:
            return (await client.call_tool("goals", {"goal": "g"})).structured_content

    assert '"stopped_after": 25' in json.dumps(asyncio.run(ask()))


def test_the_pages_say_so_in_words(raced):
    site = (raced.root / "site").as_uri()
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{site}/goals/g.html")
        expect(page.locator("main")).to_contain_text("The race stopped it after 25 items")
        assert not Axe().run(page).violations_count
        page.goto(f"{site}/runs/{raced.standings()['poor']['run']}.html")
        expect(page.locator("main")).to_contain_text("Stopped by a race")
        page.goto(f"{site}/explore/g/1.html#arm=best&arm=poor&show=disagree")
        expect(page.locator("main")).to_contain_text(f"25 of {N}")
        page.goto(f"{site}/arms/poor.html")
        page.get_by_text("Explore its items").click()
        expect(page.locator("main")).to_contain_text(f"25 of {N}")
        expect(page.locator("#show")).to_have_value("reached")
        page.goto(f"{site}/explore/g/1.html#arm=best&arm=poor&show=reached")
        expect(page.locator("#results th", has_text="best")).to_be_visible()
        expect(page.locator("#results")).not_to_contain_text("not reached")


def test_renaming_keeps_a_stop_and_removing_its_rival_lifts_it(tmp_path):
    project = race_in(tmp_path)
    project.evh("rename arm best first")
    project.evh("rename arm poor last")
    assert (stops(project)["last"], verdict(project)) == ((25, "first"), ("first", "established"))
    project.evh("remove arm first --with-dependents")
    assert [rival for _, rival in stops(project).values()] == [None, None]
    assert "--race" in project.json("goals --goal g")["advice"]
    project.evh("catalog")
    project.evh("verify site")
    project.evh("validate")


def test_every_kind_of_measure_may_stand_beside_the_primary_one(tmp_path):
    measures = {
        "ok": {"type": "exact_match"},
        "f1": {"type": "macro_f1"},
        "slow": {"type": "quantile", "of": "latency_ms", "q": 0.5},
        "always": {"type": "every_replicate", "of": "ok", "k": 2},
        "people": {"type": "corrected", "of": "ok", "labels": "graded"},
    }
    project = race_in(tmp_path, measures=measures, decide={"primary": "always"})
    rows = hand_out(project, "--goal g --sample 60 --seed 1")
    hand_in(
        project, [row | {"label": "fail" if row["output"] == "wrong" else "pass"} for row in rows]
    )
    assert verdict(project) == ("best", "established")
    assert "people" not in project.standings()["poor"]["figures"]
    project.evh("goals --goal g")
    project.evh("catalog")
    project.evh("verify site")


def test_a_silver_board_does_not_ask_for_another_race(tmp_path):
    project = race_in(tmp_path)
    project.write_csv("silver.csv", [{"item": f"zq{k}", "label": "wrong"} for k in range(N)])
    project.evh("label-import silver.csv --dataset-id d --set cheap --by m --source model")
    project.evh("reference-promote --dataset-id d --labels cheap --tier silver --by m --reason x")
    project.evh("run --goal g --race")
    (beside,) = project.json("goals --goal g")["beside"]
    (poor,) = (arm for arm in beside["arms"] if arm["arm"] == "poor")
    assert poor["figures"]["ok"]["estimate"] == 1
    assert poor["ruled_out"].endswith("`evh run --goal g` finishes it.")
