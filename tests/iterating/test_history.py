"""`evh history` and `evh runs --run`, in a project and in its copy."""

import asyncio
import json
import os
import pty
import subprocess
from dataclasses import replace

import pytest
from mcp import Client

from evaluation_harness import EvhError, open_project
from evaluation_harness.mcp_server import build_server
from evaluation_harness.store.copies import CopyManifest, read_copy_manifest
from evaluation_harness.store.project import COPY_FOLDER, COPY_MANIFEST
from support.servers import completion, prompt_of
from support.workspace import EVH

PUBLIC = {"EVH_PUBLIC": "1"}
LENIENT = "def ok(case):\n    return case.output != 'wrong' or case.input < 't3'\n"
FAILS_ONCE = """
    from pathlib import Path

    def answer(text):
        if text == "t9" and not Path("calls.log").exists():
            Path("calls.log").touch()
            raise RuntimeError("not yet")
        return text
"""


def estimates(runs, measure="ok", part="metrics"):
    """In sixtieths, which is in items."""
    return [round(60 * run[part][measure]["estimate"], 6) for run in runs]


def copy_of(repo, folder):
    repo.commit()
    repo.evh("copy-data --out", folder)
    return replace(repo, root=folder)


def test_every_whole_run_is_listed_oldest_first_with_its_commit_and_change(repo):
    repo.prompt(range(10))
    commit = repo.commit()
    repo.evh("run --goal g")
    repo.try_prompt(range(5))
    runs = repo.json("history --goal g")
    assert [run["run"] for run in runs] == [run["run"] for run in repo.json("runs")]
    own = repo.json("history --goal g --arm a")
    assert own == [run for run in runs if run["arm"] == "a"]
    assert estimates(own) == [58, 50, 55]
    assert [(run["commit"], run["dirty"], run["current"]) for run in own] == [
        (None, True, False),
        (commit, False, False),
        (commit, True, True),
    ]
    assert [run["changed"] for run in own] == [[], ["prompts/a.txt"], ["prompts/a.txt"]]
    assert [run["previous"] for run in own] == [None, own[0]["run"], own[1]["run"]]
    assert own[-1]["metrics"] == repo.standings()["a"]["metrics"]
    said = repo.evh("history --goal g --arm a").stdout
    (row,) = (line for line in said.splitlines() if own[1]["run"] in line)
    assert all(word in row for word in (commit[:8], "83.3% [71.5%, 91.7%]", "prompts/a.txt"))
    assert "3 whole runs on d" in said


def test_a_narrow_terminal_keeps_each_runs_id_on_one_line(repo):
    repo.try_prompt(range(9), fails=[20])
    screen, terminal = pty.openpty()
    env = {**os.environ, "COLUMNS": "80"}
    subprocess.run(
        [*EVH, "history", "--goal", "g"], cwd=repo.root, env=env, stdout=terminal, check=True
    )
    said = os.read(screen, 100_000).decode()
    for end in (screen, terminal):
        os.close(end)
    assert "─" * 81 not in said
    assert all(run["run"] in said for run in repo.json("runs"))


def test_an_earlier_run_keeps_the_figures_that_it_had_and_that_diff_gives_it(repo):
    repo.try_prompt(range(6), fails=[20, 21, 22])
    then = repo.standings()["a"]
    repo.try_prompt(range(3))
    earlier = repo.json("history --goal g --arm a")[1]
    assert (earlier["metrics"], earlier["figures"]) == (then["metrics"], then["figures"])
    assert estimates([earlier], part="figures") == [51]
    (arm,) = repo.json("diff --goal g")["arms"]
    assert arm["figures"]["ok"][0] == earlier["figures"]["ok"]["estimate"]
    assert "3 failed" in repo.evh("history --goal g").stdout


def test_a_retry_is_listed_and_says_which_run_it_completes(repo):
    first = repo.latest_run()
    repo.arm("a", FAILS_ONCE, system={"state": ["calls.log"]})
    repo.evh("run --goal g")
    failed = repo.latest_run()
    repo.evh("run --goal g")
    retry = repo.json("history --goal g --arm a")[-1]
    assert (retry["retries"], retry["previous"]) == (failed, first)
    assert retry["change"] == "It completes an earlier attempt."


def test_earlier_runs_are_scored_by_todays_measure_with_no_call_and_no_write(repo):
    for n_wrong in (10, 20, 30, 40):
        repo.try_prompt(range(n_wrong))
    repo.write("lenient.py", LENIENT)
    repo.goal(measures={"ok": {"type": "python", "function": "lenient.py:ok"}})
    repo.calls()
    before = repo.files()
    runs = repo.json("history --goal g --arm a")
    assert estimates(runs) == [60, 53, 53, 53, 43]
    assert (repo.files(), repo.calls()) == (before, [])
    assert open_project(repo.root).history("g", arms="a") == runs
    detail = repo.json(f"runs --run {runs[1]['run']}")
    assert detail["goals"][0]["figures"] == runs[1]["figures"]


def test_no_judge_is_asked_and_the_hint_pays_for_one_run(repo, serve):
    server = serve(lambda request: completion("FAIL" if "wrong" in prompt_of(request) else "PASS"))
    first = repo.latest_run()
    repo.try_prompt(range(2, 5))
    chat = {"base_url": server.url, "model": "m"}
    repo.goal(measures={"ok": {"type": "judge", "rubric": "Is it right?", "chat": chat}})
    repo.evh("run --goal g")
    n_requests = len(server.requests)
    done = repo.evh("history --goal g --arm a --json")
    earlier, current = json.loads(done.stdout)
    assert (earlier["metrics"], earlier["unscored"]["ok"]["code"]) == ({}, "not_graded")
    assert (estimates([current]), len(server.requests)) == ([57], n_requests)
    assert f"evh rescore --goal g --arm a@{first}" in done.stderr
    repo.evh(f"rescore --goal g --arm a@{first}")
    assert estimates(repo.json("history --goal g --arm a")) == [58, 57]


def test_runs_that_are_not_whole_or_are_on_other_items_are_counted_and_left_out(repo):
    repo.create("other", [{"id": "x", "text": "t99", "label": "t99"}])
    repo.goal("h", "other")
    repo.evh("run --goal h --arm a")
    repo.prompt(range(9))
    repo.evh("run --goal g --limit 5")
    done = repo.evh("history --goal g --arm a --json")
    (only,) = json.loads(done.stdout)
    assert (only["current"], only["other_datasets"]) == (False, {"other": 1})
    assert "Left out: 1 run on other items (1 on other)." in done.stderr


def test_arms_are_chosen_by_name_or_glob_and_a_wrong_name_is_refused(repo):
    repo.prompted("new")
    repo.goal(arms=["a", "new"])

    def arms(flags):
        return [run["arm"] for run in repo.json(f"history --goal g {flags}")]

    assert (arms(""), arms("--arm b"), arms("--arm *")) == (["a"], ["b"], ["a", "b"])
    said = repo.evh("history --goal g --arm new").stdout
    assert "No whole run on d: new." in said
    assert "evh run --goal g" in said
    assert "Did you mean" in repo.refused("history --goal g --arm neww")
    assert "Name the arm alone: `a`" in repo.refused("history --goal g --arm a@previous")
    assert "z*" in repo.refused("history --goal g --arm z*")
    assert "nope" in repo.refused("history --goal nope")


def test_mcp_gives_pages_of_the_public_history(repo):
    repo.try_prompt(range(9))
    repo.write("data/project.yaml", {"egress": []})

    async def ask(**given):
        async with Client(build_server(repo.root)) as client:
            return (await client.call_tool("history", {"goal": "g", **given})).structured_content

    first, rest = (asyncio.run(ask(limit=2, offset=offset)) for offset in (0, 2))
    assert first["runs"] + rest["runs"] == repo.json("history --goal g", env=PUBLIC)
    assert (first["total"], first["next_offset"], rest["next_offset"]) == (3, 2, None)
    assert "prompts/a.txt" not in json.dumps(rest)
    assert asyncio.run(ask(arms=["b"]))["total"] == 1


def test_a_copy_has_the_same_history_and_builds_the_same_site(repo, tmp_path):
    for n_wrong in (10, 20, 30, 40):
        repo.try_prompt(range(n_wrong), fails=[50])
    repo.goal(arms=["a"])
    copy = copy_of(repo, tmp_path / "copy")
    last = repo.latest_run()
    for command in ("history --goal g", "history --goal g --arm b", f"runs --run {last}"):
        assert copy.json(command) == repo.json(command, env=PUBLIC)
    assert "Did you mean" in copy.evh("history --goal g --arm aa", code=2).stderr
    for project in (repo, copy):
        project.evh("catalog")
    assert copy.files("site") == repo.files("site")


def test_a_copy_from_before_histories_says_so_and_still_builds(repo, tmp_path):
    repo.try_prompt(range(9))
    copy = copy_of(repo, tmp_path / "copy")
    files = read_copy_manifest(copy.project).files
    for path in (later := [p for p in files if "history/" in p or p.startswith("configs/")]):
        (copy.root / COPY_FOLDER / path).unlink()
    kept = {path: digest for path, digest in files.items() if path not in later}
    copy.write(COPY_MANIFEST, CopyManifest(files=kept).to_bytes())
    assert "holds no history" in copy.evh("history --goal g", code=2).stderr
    with pytest.raises(EvhError, match="holds no history"):
        open_project(copy.root).history("g")
    copy.evh("catalog")
    assert "made without the history" in (copy.root / "site/goals/g.html").read_text()
    assert copy.json("verify site")["n_history_runs"] == 0


def test_one_run_is_shown_with_its_figures_settings_and_diff(repo):
    first = repo.latest_run()
    repo.try_prompt([1, 7])
    said = repo.evh(f"runs --run {repo.latest_run()}").stdout
    parts = ["96.7% [", f"Since {first}:", "-t0\n", "+t7\n", 'params.prompt: "prompts/a.txt"']
    assert sorted(parts, key=said.index) == parts
    repo.write("data/project.yaml", {"egress": []})
    public = repo.evh(f"runs --run {repo.latest_run()}", env=PUBLIC).stdout
    assert "withheld" in public
    assert "a.txt" not in public
    assert "no run `nope`" in repo.refused("runs --run nope")
    assert "leave out --arm" in repo.refused(f"runs --run {first} --arm a")
