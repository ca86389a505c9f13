"""Kills, a full disk, and commands that overlap. Afterwards the project is whole."""

import random
import re
import resource
import shutil
import subprocess

import pytest

from evaluation_harness.cli.table import COMMANDS
from support import traces
from support.cluster import wait_until
from support.data_project import DataProject
from support.racers import enter
from support.servers import completion, serving
from support.sheets import flipped, hand_in, hand_out
from support.strikes import NEVER, WHOLE_OR_NOTHING, strike
from support.tool_logs import promptfoo_log, promptfoo_row, promptfoo_test, write_json
from support.workspace import EVH

WRITERS = [
    "schemas",
    'capture --importer jsonl --capture new --force --query {"path":"c.jsonl"}',
    'capture --importer otel --capture new --query {"path":"traces.jsonl"}',
    "capture-scrub spare --command ls${IFS}{records}",
    "capture-fetch c --from records.zip",
    "dataset-create --dataset-id new --table table.csv --input text --label label",
    "dataset-from-capture c --dataset-id new",
    "dataset-split d --test 0.5 --seed 1",
    "dataset-hide d",
    "dataset-create --dataset-id new --from d --drop i1 i2",
    "dataset-materialize --dataset-id from_c",
    "label-import table.csv --dataset-id d --set new --by tester",
    "label-import back.csv --set new --by tester",
    "label-sheet --goal g --sample 3 --out sheet.csv",
    "label-sheet --dataset-id d --sample 3 --out sheet.xlsx",
    "label-page --goal g --sample 3 --out page.html",
    "label-agreement --dataset-id d --labels one two --out conflicts.csv",
    "label-from-capture --dataset-id from_c --capture c --map rules.yaml --set new",
    "label-from-run --arm a --dataset-id d --set new",
    "reference-promote --dataset-id d --labels table --tier gold --by tester --reason again",
    "reference-promote --dataset-id d --labels table --tier gold --rule majority --by t --reason r",
    "run --goal g --fresh",
    "run --goal race --limit 3",
    "run --goal race --race",
    "rescore --goal other",
    "rescore --goal other --all-runs",
    "rescore --goal judged --fresh",
    "judge-validate --goal judged --measure ok --labels one",
    "import-run results.csv --dataset-id new",
    "import-run promptfoo.json --dataset-id new",
    "catalog",
    "catalog --private",
    "copy-data --out copy",
]
STARTERS = ["init", "init --empty", "init --chat --github"]
# `catalog-serve` writes only a preview, which it builds again each time that it starts.
READERS = [
    *("captures", "datasets", "dataset-items", "labels", "runs", "importer-check"),
    *("goals", "compare", "diff", "history", "gate", "inspect"),
    *("catalog-serve", "verify", "validate", "mcp"),
]
N_MOMENTS = {"kill": 3, "fill": 2}


def test_every_command_is_struck_or_is_known_to_write_nothing():
    writers = {command.split()[0] for command in [*WRITERS, *STARTERS, *WHOLE_OR_NOTHING]}
    assert sorted([*writers, *READERS]) == sorted(COMMANDS)


@pytest.fixture(scope="module")
def judge():
    with serving(lambda request: completion('{"verdict": "pass"}')) as server:
        yield {"base_url": server.url, "model": "${JUDGE_MODEL}"}


@pytest.fixture(scope="module")
def whole(tmp_path_factory, judge):
    project = DataProject.create_in(tmp_path_factory.mktemp("whole"))
    for name in ("c", "spare"):
        project.capture(name, [{"id": f"r{n}", "body": f"b{n}"} for n in range(4)])
    project.evh("dataset-from-capture c --dataset-id from_c")
    shutil.rmtree(project.root / "data/sources/from_c")
    shutil.make_archive(project.root / "records", "zip", project.root / "data/captures/c/records")
    project.create("long", [{"text": f"long{n}", "label": f"long{n}"} for n in range(60)])
    for name, rate in {"best": 1, "poor": 0}.items():
        enter(project, name, rate)
    project.goal("race", "long", arms=["best", "poor"])
    project.echo_items(12)
    project.goal(arms=["a"])
    project.goal("other", measures={"ok": {"type": "token_f1"}}, arms=["a"])
    project.write(".env", "JUDGE_MODEL=m")
    measures = {"ok": {"type": "judge", "rubric": "Is it right?", "chat": judge}}
    project.goal("judged", measures=measures, arms=["a"])
    for answer in ("text.upper()", "text"):
        project.arm("a", f"def answer(text): return {answer}")
        project.evh("run --goal g")
    grades = [row | {"label": "pass"} for row in hand_out(project, "--goal g")]
    hand_in(project, grades, "one")
    hand_in(project, flipped(grades), "two")
    project.write("rules.yaml", {"rules": [{"absent": ["verdict"], "label": "x"}]})
    project.write("results.csv", "system,item,score\nx,1,1\ny,1,0\n")
    rows = [promptfoo_row(0, promptfoo_test("q"), n, name) for n, name in enumerate("xy")]
    write_json(project, "promptfoo.json", promptfoo_log(rows))
    project.write_jsonl("traces.jsonl", [traces.export(traces.span(1, said=traces.chat()))])
    for command in ("catalog", "copy-data --out copy"):
        project.evh(command)
    project.write("data/project.yaml", {"title": "Since renamed"})
    return project


def struck_at_some_moments(project, folder, command, how):
    """What the command leaves when nothing strikes it, and then what each strike leaves."""
    unharmed = strike(project, folder / "unharmed", command, NEVER, how)
    assert unharmed.code == 0, unharmed.said
    yield unharmed.project
    moments = range(unharmed.n_changes)
    for moment in random.Random(command).sample(moments, N_MOMENTS[how]):
        done = strike(project, folder / str(moment), command, moment, how)
        assert done.code in ((-9,) if how == "kill" else (0, 2)), done.said
        yield done.project


def plain_names(project):
    """The files whose names are the same each time, since they hold no hash and no time."""
    return {name for name in project.files(".") if not re.search("[0-9a-f]{8}|pycache", name)}


@pytest.mark.parametrize("how", N_MOMENTS)
@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command.split()[0])
def test_a_command_struck_at_any_moment_loses_nothing_and_completes_when_repeated(
    whole, tmp_path, command, how
):
    unharmed, *struck = struck_at_some_moments(whole, tmp_path, command, how)
    finished = whole.files().items() & unharmed.files().items()
    for project in struck:
        project.evh("validate")
        assert finished <= project.files().items()
        for folder in ("site", "copy"):
            assert project.files(folder) in (whole.files(folder), unharmed.files(folder))
        project.evh(command)
        project.evh("validate")
        assert plain_names(project) >= plain_names(unharmed)


@pytest.mark.parametrize("how", N_MOMENTS)
@pytest.mark.parametrize("command", STARTERS)
def test_a_start_that_is_struck_completes_when_repeated(tmp_path, command, how):
    (tmp_path / "empty").mkdir()
    empty = DataProject(tmp_path / "empty")
    unharmed, *struck = struck_at_some_moments(empty, tmp_path, command, how)
    for project in struck:
        # It is refused if the project was there already, and must then have been whole.
        project.evh(command, code=None)
        project.evh("validate")
        assert plain_names(project) >= plain_names(unharmed)


def test_a_write_that_the_system_cuts_short_keeps_what_was_paid_for(project):
    project.echo_items(100)
    project.arm(
        "a",
        "def answer(text):\n    print(text, file=open('calls.log', 'a'))\n    return text",
        concurrency=1,
    )
    done = subprocess.run(
        [*EVH, "run", "--goal", "g"],
        cwd=project.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
        check=False,
    )
    assert (done.returncode, "could not be read or written" in done.stderr) == (2, True)
    n_paid = len(project.calls())
    project.evh("validate")
    assert project.json("run --goal g")["arms"][0]["metrics"]["ok"]["n_observed"] == 100
    assert 10 < n_paid < 100
    assert n_paid + len(project.calls()) <= 101


def test_a_second_writer_waits_and_a_build_during_a_run_is_whole(project):
    project.echo_items(4)
    code = """
        import os, time

        def answer(text):
            print(text, file=open("calls.log", "a"))
            while not os.path.exists("go"):
                time.sleep(0.01)
            return text
    """
    project.arm("a", code)
    with project.process.start("run", "--goal", "g") as first:
        wait_until((project.root / "calls.log").exists)
        with project.process.start("run", "--goal", "g") as second:
            try:
                assert "Waiting" in second.stderr.readline()
                project.evh("catalog")
                project.evh("verify site")
                assert project.json("runs")[0]["status"] == "RUNNING"
            finally:
                project.write("go", "")
            assert (first.wait(60), second.wait(60)) == (0, 0)
    assert (len(project.calls()), len(project.json("runs"))) == (4, 1)
    project.evh("validate")
