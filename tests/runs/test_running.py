import subprocess

import pytest

from evaluation_harness.store.runs import list_runs

LOGGING = """
    def answer(text, **params):
        with open("calls.log", "a") as log:
            print(text, file=log)
        return {}
"""


def logged(returning="text", before=""):
    return f"    {before}\n{LOGGING.format(returning)}"


def test_sync_and_async_callables_get_params_and_state(project):
    project.echo_items(3)
    code = """
        import asyncio
        from evaluation_harness import Result

        def prepare(suffix):
            print("noise that must not reach stdout")
            return suffix * 2

        async def answer(text, state, suffix):
            await asyncio.sleep(0)
            return Result(text + state, cost_usd=0.5, tokens_in=3, artifacts={"seen": suffix})
    """
    project.arm("a", code, system={"setup": "systems/a.py:prepare"}, params={"suffix": "!"})
    assert (
        project.process.json("run", "--goal", "g")["arms"][0]["usage"]["cost_usd"]["estimate"]
        == 0.5
    )
    first = project.outputs()["i0"]
    assert (first["output"], first["artifacts"]) == ("t0!!", {"seen": "!"})


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import not_installed", ["systems/b.py, line 1", "no module `not_installed`"]),
        ("def answer(:", ["systems/b.py, line 1", "syntax error"]),
        ("def anwser(text): pass", ["data/arms/b.yaml, line 2", "`anwser`?"]),
        ("def answer(text, needed): pass", ["data/arms/b.yaml", "needed"]),
    ],
)
def test_an_arm_that_cannot_be_loaded_stops_everything_before_any_call(project, code, expected):
    project.echo_items(2)
    project.arm("a", logged())
    project.arm("b", code)
    message = project.refused("run --goal g")
    assert all(part in message for part in expected), message
    assert project.calls() == []


def test_only_what_errored_is_called_again(project, monkeypatch):
    project.echo_items(3)
    project.arm(
        "a",
        logged(
            "{'t0': text, 't1': 'wrong', **json.loads(os.environ['MORE'])}[text]", "import json, os"
        ),
    )
    monkeypatch.setenv("MORE", "{}")
    assert "1 failed: KeyError" in project.evh("run --goal g").stderr
    assert project.calls() == ["t0", "t1", "t2"]
    monkeypatch.setenv("MORE", '{"t2": "t2"}')
    metric = project.json("run --goal g")["arms"][0]["metrics"]["ok"]
    assert (project.calls(), metric["n_observed"], metric["estimate"]) == (["t2"], 3, 2 / 3)
    first, second = project.json("runs")
    assert (first["n_errors"], second["n_errors"], second["parent"]) == (1, 0, first["run"])
    before = project.files()
    project.evh("run --goal g")
    assert (project.calls(), project.files()) == ([], before)
    compared = project.json("compare a", f"a@{first['run']}", "--goal", "g", code=None)
    assert compared["metrics"]["ok"]["n_missing"] == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("systems/a.py", logged("helper.word() + '!'", "import helper")),
        ("systems/helper.py", "def word(): return 'other'"),
        ("prompt.txt", "changed"),
        ("listed/new.txt", "appeared"),
        ("data/arms/a.yaml", {"system": {"callable": "systems/a.py:answer"}, "params": {"t": 1}}),
    ],
    ids=["code", "module", "file read", "file listed", "params"],
)
def test_any_change_to_the_system_makes_its_outputs_stale(project, path, text):
    project.echo_items(2)
    project.write("prompt.txt", "original")
    project.write("listed/old.txt", "was there")
    project.write("systems/helper.py", "def word(): return open('prompt.txt').read()")
    project.arm("a", logged("helper.word()", "import helper"), system={"files": ["listed/*.txt"]})
    project.policy({"kind": "observed_count", "max_failures": 2})
    project.evh("run --goal g --policy p")
    project.calls()
    project.write("unrelated.txt", "x")
    project.evh("gate p --arm a")
    project.write(path, text)
    assert "stale" in project.refused("gate p --arm a")
    assert project.standings()["a"]["ruled_out_code"] == "stale"
    project.evh("run --goal g --policy p")
    assert project.calls() == ["t0", "t1"]


def test_versions_splits_and_more_replicates_reuse_what_is_unchanged(project):
    project.echo_items(20)
    project.arm("a", logged())
    project.evh("run --goal g")
    project.calls()
    project.create(
        "v2", [{"id": "i0", "text": "edited"}, {"id": "new", "text": "added"}], "--from d"
    )
    project.evh("dataset-split v2 --test 0.5 --seed 1")
    project.goal(dataset="v2", also_on=["v2_test"])
    project.evh("run --goal g")
    assert project.calls() == ["added", "edited"]
    project.arm("a", logged(), replicates=2)
    project.evh("run --goal g")
    assert len(project.calls()) == 21
    project.evh("validate")


def test_fresh_calls_everything_and_dry_run_nothing(project):
    project.echo_items(4)
    project.arm("a", logged("Result(text, cost_usd=0.25)", "from evaluation_harness import Result"))
    before = project.files()
    assert project.json("run --goal g --dry-run")["estimated_cost_usd"] is None
    assert (project.calls(), project.files()) == ([], before)
    project.evh("run --goal g")
    assert project.json("run --goal g --dry-run")["calls"] == 0
    planned = project.json("run --goal g --dry-run --fresh")
    assert (planned["calls"], planned["estimated_cost_usd"]) == (4, 1.0)
    project.evh("run --goal g --fresh")
    assert len(project.calls()) == 8


def test_max_cost_stops_within_the_cap_and_the_next_run_goes_on(project):
    project.echo_items(30)
    project.arm("a", logged("Result(text, cost_usd=0.1)", "from evaluation_harness import Result"))
    project.policy({"min": 0.01})
    assert "--max-cost" in project.evh("run --goal g --max-cost 1 --policy p", code=5).stderr
    assert len(project.calls()) == 10
    assert project.standings()["a"]["ruled_out_code"] == "partial"
    project.evh("run --goal g --policy p")
    assert len(project.calls()) == 20


def test_a_broken_scorer_is_mended_with_no_new_call(project):
    project.echo_items(2)
    project.arm("a", logged())
    project.goal(measures={"ok": {"type": "python", "function": "scorers.py:ok"}})
    project.write("scorers.py", "def ok(case): raise ValueError(case.output)")
    assert "raised ValueError" in project.evh("run --goal g").stderr
    project.calls()
    project.write("scorers.py", "def ok(case): return case.output in case.expected")
    assert project.json("run --goal g")["arms"][0]["metrics"]["ok"]["n_observed"] == 2
    assert project.calls() == []


def test_a_recorded_arm_reads_along_the_capture_chain(project):
    rows = [
        {"id": f"r{n}", "body": "x", "outcome": {"decision": "yes"} if n else {}} for n in range(3)
    ]
    project.capture("one", rows[:2])
    project.capture("two", rows, "--since-capture one")
    project.evh("dataset-from-capture two --dataset-id d")
    project.write(
        "data/arms/live.yaml", {"system": {"recorded": {"capture": "two", "field": "decision"}}}
    )
    project.goal(measures={"ok": {"type": "contains", "value": "yes"}})
    project.evh("run --goal g")
    assert [one["error"] or one["output"] for one in project.outputs().values()] == [
        "not recorded",
        "yes",
        "yes",
    ]


def test_a_run_records_its_commit_and_whether_it_was_dirty(project):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *words], cwd=project.root, text=True)

    project.echo_items(1)
    project.arm("a", logged())
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "Start")
    project.evh("run --goal g")
    project.evh("run --goal g --fresh")
    project.capture("c", [{"id": "a", "body": "x"}])
    project.evh("run --goal g --fresh")
    head = git("rev-parse", "HEAD").strip()
    assert [(r.commit, r.dirty) for r in list_runs(project.project)] == [
        (head, False),
        (head, False),
        (head, True),
    ]


@pytest.fixture
def mostly_right(project):
    project.echo_items(500)
    project.arm("a", logged("'wrong' if int(text[1:]) % 20 == 0 else text"))
    return project


def test_a_run_stops_once_its_policy_is_decided_and_does_not_stand_in_for_a_whole_one(mostly_right):
    project = mostly_right
    project.policy({"min": 0.8}, early_stopping=True)
    metric = project.json("run --goal g --policy p")["decisions"][0]["metric"]
    n_called = len(project.calls())
    assert metric["n_observed"] <= n_called <= 110
    assert (metric["method"], metric["n_missing"]) == ("betting_sequence", 0)
    assert project.json("runs")[0]["status"] == "DECIDED_EARLY"
    project.evh("run --goal g --policy p")
    assert (project.calls(), len(project.json("runs"))) == ([], 1)
    assert project.standings()["a"]["ruled_out_code"] == "stopped_early"
    assert project.json("run --goal g")["arms"][0]["metrics"]["ok"]["estimate"] == 0.95
    assert len(project.calls()) == 500 - n_called


def test_a_comparison_stops_early_against_a_whole_baseline_and_can_fail(mostly_right):
    project = mostly_right
    project.arm("b", logged("'wrong'"))
    project.goal(baseline="a")
    project.policy({"kind": "non_inferiority", "margin": 0.02}, early_stopping=True)
    project.evh("run --goal g --policy p --arm b", code=1)
    assert {run["arm"]: run["status"] for run in project.json("runs")} == {
        "a": "DECIDED",
        "b": "DECIDED_EARLY",
    }
    project.evh("run --goal g --policy p --arm b", code=1)


def test_a_file_that_the_system_keeps_its_own_state_in_does_not_make_it_stale(project):
    project.echo_items(5)
    project.write("cache.txt", "old")
    code = """
        open("cache.txt").read()

        def answer(text):
            if text == "t4":
                open("cache.txt", "w").write("new")
            return text
    """
    project.arm("a", code, concurrency=1)
    assert project.json("run --goal g")["leader"] == "a"


def test_a_file_for_each_item_is_followed(project):
    project.echo_items(300)
    for n in range(300):
        project.write(f"pages/t{n}", f"t{n}")
    project.arm("a", "def answer(text): return open(f'pages/{text}').read()")
    assert project.json("run --goal g")["leader"] == "a"
    project.write("pages/t299", "edited")
    assert project.standings()["a"]["ruled_out_code"] == "stale"
