"""Kills, a full disk, and commands that overlap. Afterwards the project is whole."""

import random
import resource
import shutil
import subprocess
import sys

import pytest

from support.cluster import wait_until
from support.data_project import DataProject
from support.workspace import EVH

# A timer would nearly always fire during start-up. This counts the process's own changes to the
# disk, and strikes just before the chosen one: with SIGKILL, or with the error of a full disk.
STRIKE = """
import errno, os, signal, sys
from evaluation_harness.cli.main import main

left, how = int(sys.argv.pop(1)), sys.argv.pop(1)

def hook(event, arguments):
    global left
    creates = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
    moves = how == "kill" and event in ("os.rename", "os.remove")
    if (creates or moves) and "pycache" not in str(arguments[0]):
        left -= 1
        if left < 0 and how == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if left < 0 and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

sys.addaudithook(hook)
try:
    main()
finally:
    print("left:", left)
"""
WRITERS = [
    'capture --importer jsonl --capture new --force --query {"path":"c.jsonl"}',
    "capture-scrub spare --command ls${IFS}{records}",
    "capture-fetch c --from records.zip",
    "dataset-create --dataset-id new --table table.csv --input text --label label",
    "dataset-from-capture c --dataset-id new",
    "dataset-split d --test 0.5 --seed 1",
    "dataset-hide d",
    "dataset-create --dataset-id new --from d --drop i1 i2",
    "dataset-materialize --dataset-id from_c",
    "label-import table.csv --dataset-id d --set new --by tester",
    "label-sheet --goal g --sample 3 --out sheet.csv",
    "label-from-capture --dataset-id from_c --capture c --map rules.yaml --set new",
    "label-from-run --arm a --dataset-id d --set new",
    "reference-promote --dataset-id d --labels table --tier gold --by tester --reason again",
    "run --goal g --fresh",
    "rescore --goal other",
    "import-run results.csv --dataset-id new",
    "catalog",
    "copy-data --out copy",
]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    project = DataProject.create_in(tmp_path_factory.mktemp("whole"))
    for name in ("c", "spare"):
        project.capture(name, [{"id": f"r{n}", "body": f"b{n}"} for n in range(4)])
    project.evh("dataset-from-capture c --dataset-id from_c")
    shutil.rmtree(project.root / "data/sources/from_c")
    shutil.make_archive(project.root / "records", "zip", project.root / "data/captures/c/records")
    project.echo_items(8)
    project.arm("a", "def answer(text): return text")
    project.goal("other", measures={"ok": {"type": "token_f1"}})
    project.write("rules.yaml", {"rules": [{"absent": ["verdict"], "label": "x"}]})
    project.write("results.csv", "system,item,score\nx,1,1\ny,1,0\n")
    for command in ("run --goal g", "catalog", "copy-data --out copy"):
        project.evh(command)
    project.write("data/project.yaml", {"title": "Since renamed"})
    return project


def struck(whole, folder, command, after, how):
    project = DataProject(shutil.copytree(whole.root, folder))
    words = [sys.executable, "-P", "-B", "-c", STRIKE, str(after), how, *command.split()]
    return project, subprocess.run(
        words, cwd=project.root, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("how", ["kill", "fill"])
@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command.split()[0])
def test_a_command_struck_at_any_moment_loses_nothing_and_completes_when_repeated(
    whole, tmp_path, command, how
):
    unharmed, done = struck(whole, tmp_path / "unharmed", command, 10**6, how)
    assert done.returncode == 0, done.stderr
    n_changes = 10**6 - int(done.stdout.split()[-1])
    finished = {
        name: data for name, data in whole.files().items() if unharmed.files().get(name) == data
    }
    for moment in random.Random(command).sample(range(n_changes), 3 if how == "kill" else 2):
        project, done = struck(whole, tmp_path / str(moment), command, moment, how)
        assert done.returncode in ((-9,) if how == "kill" else (0, 2)), done.stderr
        assert "Traceback" not in done.stderr
        project.evh("validate")
        assert finished.items() <= project.files().items()
        for folder in ("site", "copy"):
            assert project.files(folder) in (whole.files(folder), unharmed.files(folder))
        project.evh(command)
        project.evh("validate")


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
