"""The site's charts over time and its pages of runs: what they say, their size, and `verify`."""

import csv
import html
import json
import random
import re
import shutil
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluation_harness.store.config_changes import without_texts
from evaluation_harness.store.hashing import digest_bytes
from support.browser import watched_page
from support.repository import released
from support.workspace import REPOSITORY

BUDGET = 200_000
EGRESS = ["raw_inputs", "raw_outputs", "system_config"]
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """The arm `a` gets 58, 50, 34 (with a failed call) and 57 of 60 items right."""
    repo = released(tmp_path_factory.mktemp("edited"), egress=EGRESS)
    for wrong, fails in ((range(10), []), (range(25), [40])):
        repo.prompt(wrong, fails)
        repo.commit()
        repo.evh("run --goal g")
    repo.write("prompts/a.txt", f"Answer. {MARKUP}\nt0\nt1\nt30\n")
    repo.evh("run --goal g")
    repo.evh("catalog")
    return repo


@pytest.fixture
def spare(edited, tmp_path):
    return replace(edited, root=shutil.copytree(edited.root, tmp_path / "spare"))


def site_text(project, path):
    return (project.root / "site" / path).read_text()


def words(project, path):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", site_text(project, path))).split())


def runs_of(project, arm="a"):
    return [run["run"] for run in project.json(f"runs --arm {arm}")]


def address(project):
    return f"{(project.root / 'site').as_uri()}/"


@pytest.mark.parametrize("path", ["goals/g.html", "arms/a.html", "history/g/1.html"])
def test_a_chart_draws_each_run_at_its_figure_with_its_interval_and_commit(edited, browser, path):
    runs, base = edited.json("history --goal g --arm a"), address(edited)
    with watched_page(browser, base, java_script_enabled=False) as page:
        page.goto(base + path)
        chart = page.locator(".timeline")
        grid = [line.get_attribute("y1") for line in chart.locator("line.grid").all()]
        ticks = chart.locator("line.grid + text").all_text_contents()
        (y0, v0), *_, (y1, v1) = (
            (float(y), float(v.removesuffix("%")) / 100) for y, v in zip(grid, ticks, strict=True)
        )

        def drawn(part, pattern):
            found = re.findall(pattern, chart.locator(part).get_attribute("d"))
            return [v0 + (float(y) - y0) * (v1 - v0) / (y1 - y0) for y in found]

        assert drawn(".trend", r"[\d.]+ ([\d.]+)") == pytest.approx(
            [n / 60 for n in (58, 50, 34, 57)], abs=0.002
        )
        assert drawn(".intervals", r"[ V]([\d.]+)") == pytest.approx(
            [end for run in runs for end in run["figures"]["ok"]["interval"]], abs=0.002
        )
        labels = chart.locator(".under-run:visible text:first-of-type").all_text_contents()
        second, third = (run["commit"][:7] for run in runs[1:3])
        assert labels == ["run 1*", second, third, f"{third}*"]
        chart.locator("a").nth(2).click()
        assert page.url == f"{base}runs/{runs[2]['run']}.html"


def test_the_api_and_the_csv_hold_what_the_command_prints(edited):
    runs = edited.json("history --goal g", env={"EVH_PUBLIC": "1"})
    assert json.loads(site_text(edited, "api/history/g.json"))["runs"] == runs
    rows = csv.DictReader(
        site_text(edited, "csv/goals/g-history.csv").lstrip("\ufeff").splitlines()
    )
    assert [(row["run"], float(row["ok"])) for row in rows] == [
        (run["run"], pytest.approx(run["figures"]["ok"]["estimate"])) for run in runs
    ]
    latest = runs[-1]["run"]
    assert json.loads(site_text(edited, f"api/runs/{latest}.json")) == edited.json(
        f"runs --run {latest}", env={"EVH_PUBLIC": "1"}
    )


def test_a_runs_page_has_its_figures_and_settings_and_a_diff_that_stays_text(edited, browser):
    *_, previous, latest = runs_of(edited)
    base = address(edited)
    with watched_page(browser, base) as page:
        page.goto(f"{base}runs/{latest}.html")
        row = page.locator("tr", has_text="primary").inner_text()
        assert re.search(r"95\.0%.*56\.7%.*1 unanswered.*60/60", row, re.S)
        assert page.locator(".changes ins").all_inner_texts() == [f"Answer. {MARKUP}", "t30"]
        assert page.locator(".changes ins mark").first.inner_text() == MARKUP
        assert "!t40" in page.locator(".changes del").all_inner_texts()
        assert MARKUP in page.locator("pre.prompt").inner_text()
        assert "prompts/a.txt" in page.locator(".settings").inner_text()
        assert page.locator("main img").count() == 0
        page.get_by_role("link", name="Previous run").click()
        assert page.url.endswith(f"{previous}.html")


@pytest.mark.parametrize("path", ["arms/a.html", "history/g/1.html", "runs/{run}.html"])
def test_a_recent_run_leads_to_the_items_that_it_broke(edited, browser, path):
    (arm,), base = edited.json("diff --goal g")["arms"], address(edited)
    assert (arm["broken"], arm["n_fixed"]) == (["i30"], 24)
    with watched_page(browser, base) as page:
        page.goto(base + path.format(run=arm["after"]))
        page.get_by_role("link", name="1 broken, 24 fixed").click()
        expect(page.locator("main tbody tr:visible")).to_have_count(1)
        expect(page.locator("main tbody tr:visible")).to_contain_text("t30")


def test_an_older_run_says_why_it_has_no_answers_and_a_lone_run_has_no_chart(edited):
    said = words(edited, f"runs/{runs_of(edited)[1]}.html")
    assert "current run and the 2 runs before it (earlier_runs" in said
    assert "broken" not in said
    assert "Over time" not in words(edited, "arms/b.html")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_the_pages_pass_axe_and_fit_the_screen(edited, browser, scheme, width):
    base, viewport = address(edited), {"width": width, "height": 800}
    paths = ["goals/g.html", "arms/a.html", "history/g/1.html", f"runs/{runs_of(edited)[-1]}.html"]
    with watched_page(browser, base, color_scheme=scheme, viewport=viewport) as page:
        for path in paths:
            page.goto(base + path)
            found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
            assert found.violations_count == 0, found.generate_report()
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_without_system_config_a_page_says_only_what_kind_of_thing_changed(spare):
    spare.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    spare.evh("catalog")
    said = words(spare, f"runs/{runs_of(spare)[-1]}.html")
    assert "Its settings and prompts are withheld" in said
    assert "Changed: " in said
    assert not [
        p for p, data in spare.files("site").items() if re.search(rb"a\.txt|onerror=", data)
    ]


def test_runs_of_an_earlier_release_say_that_their_settings_are_unknown(project):
    source = REPOSITORY / "tests/compatibility/first-release/arms"
    shutil.copytree(source, project.root, dirs_exist_ok=True)
    project.evh("catalog")
    project.evh("verify site")
    runs = project.json("runs")
    assert not all(run["imported_from"] for run in runs)
    for run in runs:
        assert "are unknown" in words(project, f"runs/{run['run']}.html")


def test_a_build_runs_no_measure_and_says_how_to_score_the_runs_that_lack_one(spare):
    spare.write("m.py", "def ok(case):\n    return case.output == case.input\n")
    spare.goal(measures={"ok": {"type": "python", "function": "m.py:ok"}})
    spare.evh("run --goal g")
    spare.evh("catalog")
    said = words(spare, "arms/a.html")
    assert "1 run has no figure for ok" in said
    assert "evh rescore --goal g --all-runs" in said
    spare.evh("verify site")
    spare.evh("rescore --goal g --all-runs")
    spare.evh("catalog")
    assert "no figure" not in words(spare, "arms/a.html")


def forge(project, path, change):
    """Change a file of the site, and its hash too."""
    text = site_text(project, path)
    assert change(text) != text
    project.write(f"site/{path}", data := change(text).encode())
    manifest = json.loads(site_text(project, "api/manifest.json"))
    manifest["files"][path] = digest_bytes(data)
    project.write("site/api/manifest.json", json.dumps(manifest).encode())


def test_verify_recomputes_every_run(edited):
    found = edited.json("verify site")
    assert (found["n_history_runs"], found["stated_history"], found["findings"]) == (5, {}, [])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("api/history/g.json", "0.5666", "0.9666"),
        ("api/history/g.json", '"current":false', '"current":true'),
        ("api/runs/{run}.json", "0.5666", "0.9666"),
        ("api/scores/g/history/0.json", '"counts":[25,34,1]', '"counts":[5,54,1]'),
        ("api/scores/g/history/0.json", '"counts":[25,34,1]', '"counts":[25,340,1]'),
        ("history/g/1.html", ">56.7% ", ">96.7% "),
        ("goals/g.html", ">56.7% ", ">96.7% "),
        ("arms/a.html", ">56.7% ", ">96.7% "),
        ("runs/{run}.html", ">56.7% ", ">96.7% "),
    ],
)
def test_verify_finds_a_forged_figure_of_an_earlier_run(spare, path, old, new):
    path = path.format(run=runs_of(spare)[2])
    forge(spare, path, lambda text: text.replace(old, new))
    done = spare.evh("verify site", code=None)
    assert done.returncode == 1
    assert ("api/history/g.json" if "scores" in path else path) in done.stdout + done.stderr


def test_verify_recomputes_runs_with_groups_replicates_and_gaps(project):
    rows = [{"id": f"i{k}", "text": f"t{k}", "team": k // 3} for k in range(30)]
    project.create("d", rows, "--group-by team")
    draw, figures = random.Random(1), []
    measures = {"ok": {"type": "imported", "range": [0, 5]}}
    for _ in range(3):
        results = [
            {"system": "a", "item": f"i{k}", "replicate": r, "ok": draw.choice(["", *range(6)])}
            for k in range(30)
            for r in range(2)
        ]
        project.write_csv("results.csv", results)
        project.evh("import-run results.csv --dataset-id d --score ok")
        project.goal(measures=measures)
        figures.append(project.standings()["a"]["figures"]["ok"])
    assert figures[0]["n_clusters"] == 10
    assert [run["figures"]["ok"] for run in project.json("history --goal g")] == figures
    project.evh("catalog")
    assert project.json("verify site")["stated_history"] == {}


def test_many_different_scores_are_published_for_recent_runs_and_verify_names_the_rest(project):
    project.write("data/project.yaml", {"earlier_runs": 1})
    project.echo_items(300)
    draw = random.Random(2)
    for _ in range(4):
        project.scores({"a": [draw.random() for _ in range(300)]}, measure={"range": [0, 1]})
    project.evh("catalog")
    oldest = {run: ["ok"] for run in runs_of(project)[:2]}
    assert project.json("verify site")["stated_history"] == {"g": oldest}
    assert "ok of 2 earlier runs in g" in project.evh("verify site").stdout


@pytest.mark.parametrize("n_earlier", [0, 1])
def test_a_site_and_a_copy_hold_only_the_latest_prompts(tmp_path, n_earlier):
    repo = released(tmp_path / "repo", egress=EGRESS, earlier_runs=n_earlier)
    for n in range(4):
        lines = "".join(f"Rule {k} of zq-version-{n} is a <long> one.\n" for k in range(1200))
        repo.write("prompts/a.txt", lines)
        repo.evh("run --goal g")
    repo.commit()
    repo.evh("catalog")
    repo.evh("copy-data --out ../copy")
    copy = replace(repo, root=tmp_path / "copy")
    assert "may still hold" not in copy.evh("catalog").stderr
    site, runs = repo.files("site"), runs_of(repo)[1:]
    assert copy.files("site") == site
    for files in (site, copy.files("data")):
        found = set(re.findall(rb"zq-version-(\d)", b"".join(files.values())))
        assert sorted(map(int, found)) == list(range(3 - n_earlier, 4))
    for n, run in enumerate(runs):
        api, page = site[f"site/api/runs/{run}.json"], site[f"site/runs/{run}.html"]
        left_out = ["prompts"] * (n < 3 - n_earlier) + ["diff_lines"] * (n < 4 - n_earlier)
        assert json.loads(api)["left_out"] == left_out
        said = words(repo, f"runs/{run}.html")
        assert ("(earlier_runs in data/project.yaml). For the rest" in said) == bool(left_out)
        assert "prompts/a.txt" in said
        assert len(page) < 0.85 * BUDGET
    assert "zq-version-0" in repo.evh(f"runs --run {runs[0]}").stdout
    assert "This copy lacks" in copy.evh(f"runs --run {runs[0]}").stdout


def test_an_older_run_keeps_its_short_settings_and_no_prompt():
    params = {"temperature": 0, "prompt": "Be brief.", "shots": ["long " * 20], "a.b": {"c": 1}}
    chat = {"model": "m", "prompt": "{input}", "prompt_file": "my prompts/a.txt"}
    kept = {"settings": {"params": params, "system": {"chat": chat}}, "prompts": {"p.txt": "Hi"}}
    assert without_texts(kept) == {
        "settings": {
            "params": params | {"prompt": "…", "shots": "…"},
            "system": {"chat": chat | {"prompt": "…"}},
        },
        "prompts": {"p.txt": "…"},
    }


def test_failures_are_marked_on_the_chart_and_an_unrun_edit_is_told(spare):
    assert site_text(spare, "history/g/1.html").count('class="failures"') == 1
    spare.prompt([3])
    spare.evh("catalog")
    note = "The latest run of a is stale: 1 file that it used has changed."
    assert note in words(spare, "history/g/1.html")
    assert note in spare.evh("history --goal g").stdout


def first_view(browser, project, path):
    """The bytes of every file that the page asks for."""
    base, asked = address(project), []
    with watched_page(browser, base) as page:
        page.on("request", lambda sent: asked.append(sent.url.removeprefix(base).split("?")[0]))
        page.goto(base + path, wait_until="networkidle")
    return sum((project.root / "site" / name).stat().st_size for name in asked)


@pytest.mark.parametrize(("n_arms", "n_runs"), [(65, 3), (1, 130)])
def test_pages_keep_to_their_budget_and_the_history_draws_every_run(
    project, browser, n_arms, n_runs
):
    project.echo_items(12)
    draw = random.Random(3)
    arms = [f"a-provider.a-model-with-a-long-name-{n:02}" for n in range(n_arms)]
    names = ["ok", "polite", "grounded", "concise"]
    for turn in range(n_runs):
        rows = [
            {"system": arm, "item": f"i{k}", "output": f"{turn}"}
            | {name: draw.randrange(2) for name in names}
            for arm in arms
            for k in range(12)
        ]
        project.write_csv("results.csv", rows)
        project.evh("import-run results.csv --dataset-id d", *(f"--score={name}" for name in names))
    measures = {name: {"type": "imported", "pass_fail": True} for name in names}
    project.goal(measures=measures, decide={"primary": "ok"})
    project.evh("catalog")
    site = {path.removeprefix("site/"): data for path, data in project.files("site").items()}
    for folder in ("goals/", "arms/", "history/", "runs/", "runs.html"):
        largest = max(
            (path for path in site if path.startswith(folder)), key=lambda p: len(site[p])
        )
        assert first_view(browser, project, largest) < BUDGET, largest
    pages = b"".join(data for path, data in site.items() if path.startswith("history/"))
    drawn = re.findall(rb'data-run-figure="0@([^"]+)"', pages)
    assert sorted(map(bytes.decode, drawn)) == sorted(run["run"] for run in project.json("runs"))
    assert f"of {n_arms * n_runs} whole runs" in words(project, "goals/g.html")
    assert project.json("verify site")["n_history_runs"] == n_arms * n_runs
