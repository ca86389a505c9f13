"""`evh diff`, and what `evh run` says has changed."""

import asyncio

import pytest
import yaml
from markdown_it import MarkdownIt
from mcp import Client, StdioServerParameters, stdio_client

from evaluation_harness import open_project
from support.servers import completion, prompt_of
from support.workspace import EVH

PUBLIC = {"EVH_PUBLIC": "1"}


def test_a_run_says_what_changed_since_the_previous_one(repo):
    said = repo.try_prompt(range(1, 22)).stdout
    low, high = repo.json("compare a a@previous --goal g")["metrics"]["ok"]["interval"]
    assert (
        f"a: ok 96.7% → 65.0%, -31.7 points [{100 * low:.1f}, {100 * high:.1f}]: worse. "
        "20 broken, 1 fixed." in said.replace("−", "-")
    )
    assert "Changed: prompts/a.txt." in said
    assert "Without these changes, the recommendation would be a." in said
    assert "Since the previous" not in repo.evh("run --goal g").stdout
    repo.prompt([0])
    done = repo.evh("run --goal g --json")
    assert done.stdout == repo.evh("goals --goal g --json").stdout
    assert "better. 1 broken, 21 fixed" in done.stderr


def test_the_json_is_after_minus_before_and_lists_only_what_differs(repo):
    first = repo.latest_run()
    repo.try_prompt([1, 5, 6])
    for against in ("previous", "main"):
        found = repo.json(f"diff --goal g --against {against}")
        (arm,) = found["arms"]
        assert (arm["arm"], arm["before"], arm["after"]) == ("a", first, repo.latest_run())
        assert (arm["broken"], arm["fixed"], arm["changed"]) == (
            ["i5", "i6"],
            ["i0"],
            ["prompts/a.txt"],
        )
        assert arm["metrics"] == repo.json(f"compare a a@{against} --goal g")["metrics"]
        assert arm["metrics"]["ok"]["estimate"] == pytest.approx(-1 / 60)
        assert (arm["directions"]["ok"], found["unchanged"]) == ("unclear", ["b"])
        assert open_project(repo.root).diff("g", against=against) == found
    assert repo.json("diff --goal g --arm b")["arms"] == []
    assert "Did you mean" in repo.refused("diff --goal g --arm aa")


def test_a_failed_call_is_a_broken_item_and_a_retry_is_no_previous_run(repo):
    first = repo.latest_run()
    repo.try_prompt(range(2), fails=[9])
    repo.evh("run --goal g")
    (arm,) = repo.json("diff --goal g")["arms"]
    assert (arm["before"], arm["broken"]) == (first, ["i9"])
    assert arm["ranked"]["ok"]["estimate"] == pytest.approx(-1 / 60)
    assert "(failed: " in repo.evh("diff --goal g").stdout


def test_an_edit_that_was_not_run_is_never_called_unchanged(repo):
    repo.prompt(range(30))
    found = repo.json("diff --goal g --against main")
    assert (found["arms"], found["unchanged"], list(found["not_compared"])) == ([], ["b"], ["a"])
    comment = repo.evh("diff --goal g --against main --markdown").stdout
    assert "1 arm not compared" in comment.splitlines()[0]
    assert "evh run --goal g" in comment
    assert "recommendation is open until 1 more arm can be compared. It was `a`" in comment
    repo.try_prompt([0], arm="b")
    assert repo.json("diff --goal g")["recommendation"]["awaited"] == []
    repo.prompt(range(31))
    repo.prompt(arm="b")
    assert "recommendation would be" not in repo.evh("run --goal g --arm b").stdout
    found = repo.json("diff --goal g")["recommendation"]
    assert (found["before"], found["awaited"]) == ("b", ["a"])


def test_new_and_removed_arms_and_an_edited_question_are_told(repo):
    repo.prompted("c")
    repo.prompt(arm="c")
    repo.goal(arms=["b", "c"], decide={"margin": 0.2})
    repo.policy({"kind": "non_inferiority", "margin": 0.9}, baseline="@main")
    repo.evh("run --goal g")
    found = repo.json("diff --goal g --against main")
    assert [(a["arm"], bool(a["before"]), bool(a["after"])) for a in found["arms"]] == [
        ("c", False, True),
        ("a", True, False),
    ]
    assert found["arms"][1]["figures"]["ok"] == [pytest.approx(58 / 60), None]
    assert found["recommendation"]["before"] == "a"
    assert [note.split()[:3] for note in found["notes"]] == [
        ["The", "goal's", "`decide`"],
        ["The", "policy", "`p`"],
    ]
    for form in ("", "--markdown"):
        assert "left the goal" in repo.evh(f"diff --goal g --against main {form}").stdout


def test_lower_is_better_and_the_largest_change_comes_first(project):
    measure = {"range": [0, 10], "better": "lower"}
    project.scores({"m": [1] * 40}, measure=measure)
    project.scores({"m": [2, 9, 0, *[5] * 37]}, measure=measure)
    (arm,) = project.json("diff --goal g")["arms"]
    assert (arm["broken"][0], arm["broken"][-1], arm["fixed"]) == ("i1", "i0", ["i2"])
    assert arm["directions"]["ok"] == "worse"
    assert arm["notes"] == ["The settings of imported results are unknown."]


def test_an_earlier_run_is_not_shown_with_an_old_rubrics_scores(repo, serve):
    server = serve(lambda request: completion("FAIL" if "wrong" in prompt_of(request) else "PASS"))
    repo.try_prompt(range(2, 5))
    chat = {"base_url": server.url, "model": "m"}
    repo.goal(measures={"ok": {"type": "judge", "rubric": "Is it right?", "chat": chat}})
    repo.evh("run --goal g")
    n_requests = len(server.requests)
    (arm,) = repo.json("diff --goal g --against main")["arms"]
    assert len(server.requests) == n_requests
    assert "ok" not in arm["metrics"]
    assert (arm["n_broken"], arm["n_fixed"]) == (None, None)
    assert "evh rescore --goal g --arm a@main" in arm["notes"][0]
    repo.evh("rescore --goal g --arm a@main")
    assert repo.json("diff --goal g --against main")["arms"][0]["n_broken"] == 3


def test_the_markdown_shows_broken_items_first_and_then_the_edit(repo):
    repo.try_prompt(range(1, 22))
    comment = repo.evh("diff --goal g --against main --markdown").stdout
    parts = [
        "1 arm worse",
        "recommendation changes",
        "20 broken",
        "| `i2` | `t2` |",
        "-t0\n",
        "1 fixed",
    ]
    assert sorted(parts, key=comment.index) == parts


def test_the_markdown_is_public_whoever_asks(repo):
    repo.try_prompt(range(1, 22))
    repo.write("data/project.yaml", {})
    comment = repo.evh("diff --goal g --markdown").stdout
    assert "`i2`" in comment
    assert comment.count("withheld") == 1
    assert not any(word in comment for word in ("t2", "wrong", "prompts/"))
    repo.evh("dataset-hide d")
    comment = repo.evh("diff --goal g --markdown").stdout
    assert "20 broken" in comment
    assert "i2" not in comment
    (arm,) = repo.json("diff --goal g", env=PUBLIC)["arms"]
    assert (arm["broken"], arm["n_broken"], arm["withheld"]) == (
        [],
        20,
        {"changes": "system_config"},
    )


def test_the_markdown_fits_and_users_text_stays_text(project):
    nasty = "@team <img src=x> [a](http://e.example) | ``` ` #1 *b* \\ \n\n# 日本語"
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs", "system_config"]})
    rows = [{"id": f"<b>|{n}", "text": f"{nasty * 20}{n}", "label": "yes"} for n in range(30)]
    project.create("d", rows)
    project.goal()
    project.write("say.py", "def say(text, word, **others): return word")
    for word in ("yes", nasty):
        params = {"word": word, "prompt": f"{word}\n" * 3000}
        matrix = {"params.n": list(range(65))}
        project.write(
            "data/arms/m.yaml",
            {"system": {"callable": "say.py:say"}, "params": params, "matrix": matrix},
        )
        project.evh("run --goal g")
    for most, flags in [
        (65_536, "--limit 30"),
        (9000, "--max-bytes 9000"),
        (2000, "--max-bytes 2000"),
    ]:
        comment = project.evh(f"diff --goal g --markdown {flags}").stdout
        assert len(comment.encode()) <= most
        assert "65 arms worse" in comment
        assert most < 60_000 or (
            len(comment.encode()) > 45_000 and comment.count("**worse**") >= 65
        )
        assert "did not fit" in comment
        page = MarkdownIt("commonmark").enable("table").render(comment)
        assert not any(tag in page for tag in ("<img", "<a ", "<b>", "<h1", "<em>b"))
        assert "Among 65 arms, some can look better or worse by chance: up to 5%" in comment


def test_a_prompt_file_and_a_variables_model_are_diffed(repo, serve):
    server = serve(lambda request: completion(prompt_of(request).split()[-1]))
    chat = {"base_url": server.url, "model": "${MODEL}", "prompt_file": "prompts/c.txt"}
    repo.write("data/arms/c.yaml", {"system": {"chat": chat}})
    repo.write("prompts/c.txt", "Repeat:\n{input}\n")
    repo.evh("run --goal g", env={"MODEL": "small"})
    repo.commit()
    repo.git("tag", "v1")
    repo.write("prompts/c.txt", "{input}\nRepeat it.\n")
    repo.evh("run --goal g", env={"MODEL": "large"})
    (arm,) = repo.json("diff --goal g --against v1", env={"MODEL": "large"})["arms"]
    assert (arm["n_broken"], len(arm["changed"])) == (60, 2)
    said = repo.evh("diff --goal g --against v1", env={"MODEL": "large"}).stdout
    assert all(part in said for part in ("prompts/c.txt", "+Repeat it.", "small", "large"))


def test_a_renamed_arm_is_still_held_to_its_run_on_main(repo):
    repo.evh("rename arm a first")
    assert repo.json("diff --goal g --against main")["arms"] == []
    repo.try_prompt(range(22))
    found = repo.json("diff --goal g --against main")
    assert [(one["arm"], one["n_broken"]) for one in found["arms"]] == [("first", 20)]
    assert found["recommendation"]["before"] == "first"
    repo.evh("gate p --arm first", code=1)


def test_every_earlier_run_can_be_scored_again(repo):
    for n in range(3, 7):
        repo.try_prompt(range(n))
    repo.goal(measures={"ok": {"type": "contains"}})
    repo.evh("rescore --goal g")
    assert "Wrote 2 score files" in repo.evh("rescore --goal g --all-runs").stderr
    assert repo.calls().count("t0") == 4


def test_a_judges_variable_is_read_for_the_revision_too(repo, serve):
    server = serve(lambda request: completion("FAIL" if "wrong" in prompt_of(request) else "PASS"))
    chat = {"base_url": server.url, "model": "${JUDGE}"}
    repo.goal(measures={"ok": {"type": "judge", "rubric": "Is it right?", "chat": chat}})
    repo.write(".env", "JUDGE=m\n")
    repo.evh("run --goal g")
    repo.commit()
    repo.try_prompt(range(5))
    found = repo.json("diff --goal g --against HEAD")
    assert (found["arms"][0]["n_broken"], found["notes"]) == (3, [])
    assert found["recommendation"]["before"] == "a"


def test_an_agent_reads_a_diff_though_a_measure_prints(project):
    project.echo_items(300)
    project.write(
        "m.py", "def same(case):\n    print('noise')\n    return case.output == case.input"
    )
    project.goal()
    for answer in ("text", "'wrong'"):
        project.arm("a", f"def answer(text): return {answer}")
        project.evh("run --goal g")
    project.goal(measures={"ok": {"type": "python", "function": "m.py:same"}})
    project.evh("run --goal g")

    async def ask():
        arguments = [*EVH[1:], "--project", str(project.root), "mcp"]
        server = StdioServerParameters(command=EVH[0], args=arguments)
        async with Client(stdio_client(server)) as client:
            return (await client.call_tool("diff", {"goal": "g"})).structured_content

    found = asyncio.run(ask())
    assert (found["arms"][0]["n_broken"], len(found["arms"][0]["broken"])) == (300, 200)
    assert "first 200 ids" in found["ids_cut"]
    flags = "--goal g --arm a@previous --limit 1"
    opened = open_project(project.root)
    assert opened.inspect("g", arms=["a@previous"], limit=1) == project.json(f"inspect {flags}")


def test_a_dearer_run_is_called_worse_and_a_slower_one_is_not(project):
    for cost, latency in ((0.01, 100), (0.05, 900)):
        columns = {
            "cost_usd": lambda arm, k, cost=cost: cost + k * cost / 1000,
            "latency_ms": lambda arm, k, latency=latency: latency + k * latency / 1000,
        }
        project.scores({"m": [1] * 40}, columns=columns)
    lines = project.evh("diff --goal g").stdout.splitlines()
    assert {line.split()[0]: "worse" in line for line in lines if "per call" in line} == {
        "cost": True,
        "latency": False,
    }
    assert "**worse** in `cost_usd` |" in project.evh("diff --goal g --markdown").stdout


def test_more_replicates_are_a_change_and_not_a_retry(repo):
    first = repo.latest_run()
    arm = yaml.safe_load((repo.root / "data/arms/a.yaml").read_text())
    repo.write("data/arms/a.yaml", arm | {"replicates": 2})
    assert "Changed: replicates: not set → 2." in repo.evh("run --goal g").stdout
    assert repo.json("diff --goal g")["arms"][0]["before"] == first


def test_many_arms_are_told_in_few_lines(project):
    project.echo_items(3)
    project.goal()
    project.write("say.py", "def say(text, end, n): return text + end")
    for end in ("", "x"):
        arm = {"params": {"end": end}, "matrix": {"params.n": list(range(12))}}
        project.write("data/arms/m.yaml", {"system": {"callable": "say.py:say"}, **arm})
        said = project.evh("run --goal g").stdout
    assert (said.count("3 broken"), said.count("and 2 more arms")) == (10, 1)
    said = project.evh("diff --goal g").stdout
    assert (said.count("Broken (3)"), said.count("of 4 more arms are not shown")) == (8, 1)


def test_a_difference_with_no_interval_is_not_called_unclear(project):
    for shift in (0, 50):
        project.scores({"m": [k + shift for k in range(40)]}, measure={"better": "higher"})
    assert "+50.0: no interval. 0 broken, 40 fixed." in project.evh("diff --goal g").stdout


def test_a_second_measure_that_was_never_run_is_told(repo):
    measures = {"ok": {"type": "exact_match"}, "part": {"type": "contains"}}
    repo.goal(measures=measures, decide={"primary": "ok"})
    note = "There are no current scores on `part` for `a` and `b`. Run `evh run --goal g`."
    assert note in repo.json("diff --goal g --against main")["notes"]


def test_a_quantile_has_no_broken_or_fixed_items(project):
    project.echo_items(3)
    median = {"type": "quantile", "of": "ok", "q": 0.5}
    project.goal(measures={"ok": {"type": "exact_match"}, "mid": median}, decide={"primary": "mid"})
    for answer in ("text", "'wrong'"):
        project.arm("a", f"def answer(text): return {answer}")
        project.evh("run --goal g")
    (arm,) = project.json("diff --goal g")["arms"]
    assert "mid" in arm["metrics"]
    assert (arm["n_broken"], arm["n_fixed"], arm["broken"]) == (None, None, [])
    assert "broken" not in project.evh("diff --goal g").stdout
