"""Real processes, hung and stopped in each way."""

import json
import os
import pty
import signal
import subprocess

import pytest

from support.cluster import wait_until
from support.workspace import EVH

STALLING = """
    import os, time

    def answer(text):
        prompt = open("prompt.txt").read()
        with open("calls.log", "a") as log:
            print(text, file=log)
        if text == "t5" and os.environ.get("STALL"):
            time.sleep(600)
        return text
"""


@pytest.fixture
def stalling(project):
    project.echo_items(10)
    project.write("prompt.txt", "first")
    project.arm("a", STALLING, concurrency=1)
    project.policy({"min": 0.01})
    return project


def stopped(project, number):
    with project.process.start("run", "--goal", "g", env={"STALL": "1"}) as process:
        log = project.root / "calls.log"
        wait_until(lambda: log.exists() and "t5" in log.read_text())
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    project.calls()
    return process.returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_after_a_signal_only_what_is_absent_is_called(stalling, number):
    project = stalling
    assert stopped(project, number) == (-9 if number == signal.SIGKILL else 130)
    (run,) = project.json("runs")
    assert (run["status"], run["completeness"]) == ("CANCELLED", "PARTIAL")
    project.evh("gate p --arm a", code=5)
    project.evh("validate")
    project.evh("catalog")
    assert project.json("run --goal g")["arms"][0]["metrics"]["ok"]["n_observed"] == 10
    assert project.calls() == ["t5", "t6", "t7", "t8", "t9"]


def test_two_branches_seal_a_killed_run_alike(stalling):
    stopped(stalling, signal.SIGKILL)
    (header,) = stalling.root.glob("data/runs/*/run.json")
    stalling.evh("run --goal g")
    assert json.loads(header.read_text())["finished_at"] is None


def test_a_call_can_end_the_processes_that_it_forks(project):
    project.echo_items(1)
    code = """
        import multiprocessing, time

        def answer(text):
            ready = multiprocessing.Event()
            work = lambda: (ready.set(), [time.sleep(0.01) for _ in range(6000)])
            child = multiprocessing.get_context("fork").Process(target=work)
            child.start(), ready.wait(), child.terminate(), child.join()
            return child.exitcode
    """
    project.arm("a", code)
    project.process.evh("run", "--goal", "g")
    assert project.outputs()["i0"]["output"] == -signal.SIGTERM


def test_a_torn_line_in_the_journal_costs_one_call(stalling):
    stopped(stalling, signal.SIGKILL)
    (journal,) = stalling.root.glob("data/runs/*/journal.jsonl")
    journal.write_bytes(journal.read_bytes()[:-9])
    stalling.evh("run --goal g")
    assert stalling.calls() == ["t4", "t5", "t6", "t7", "t8", "t9"]


def test_a_killed_runs_outputs_go_stale_with_the_files_that_it_read(stalling):
    stopped(stalling, signal.SIGKILL)
    stalling.write("prompt.txt", "second")
    stalling.evh("run --goal g")
    assert len(stalling.calls()) == 10


@pytest.mark.parametrize(
    "hang", ["def answer(text): time.sleep({})", "async def answer(text): await asyncio.sleep({})"]
)
def test_a_hung_call_times_out_and_does_not_hold_the_process(project, hang):
    project.echo_items(4)
    code = "import asyncio, time\n" + hang.format("6000 * (text == 't1')") + "; return text"
    project.arm("a", code, system={"timeout_s": 1}, concurrency=1)
    project.process.evh("run", "--goal", "g")
    assert [one["error"] for one in project.outputs().values()] == [None, "timeout", None, None]


def test_a_terminal_gets_a_progress_bar(project):
    project.echo_items(8)
    project.arm("a", "import time\ndef answer(text): time.sleep(0.1)", concurrency=1)
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run(
        [*EVH, "run", "--goal", "g"], cwd=project.root, stderr=theirs, env=env, check=True
    )
    assert b"/8" in os.read(ours, 65536)


LEFT_RUNNING = {
    "thread pool": "ThreadPoolExecutor().submit(time.sleep, 6000).result()",
    "process pool": "ProcessPoolExecutor(1).submit(time.sleep, 6000).result()",
    "thread": "(thread := threading.Thread(target=chatter, daemon=False)).start(); thread.join()",
    "child": "subprocess.run('sleep 6000; true', shell=True)",
    "prints": "chatter()",
    "own deadline": "ThreadPoolExecutor().submit(time.sleep, 6000).result(0.01)",
}
CHATTER = """
import os, subprocess, threading, time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

def chatter():
    while True:
        print("late")
        os.write(1, b"later")
        time.sleep(0.001)
"""


@pytest.mark.parametrize("hang", LEFT_RUNNING.values(), ids=LEFT_RUNNING)
def test_what_a_failed_call_leaves_running_neither_holds_the_command_nor_spoils_it(project, hang):
    project.echo_items(1)
    project.policy({"kind": "observed_count", "max_failures": 0})
    project.arm("a", f"{CHATTER}def answer(text): {hang}", system={"timeout_s": 0.5})
    gate = project.process.evh("run", "--goal", "g", "--policy", "p", "--json", code=None)
    assert json.loads(gate.stdout)["exit_code"] == gate.returncode != 0


def test_a_program_that_calls_the_api_exits_though_a_call_hangs_in_a_thread_pool(project):
    project.echo_items(1)
    code = f"{CHATTER}def answer(text): {LEFT_RUNNING['thread pool']}"
    project.arm("a", code, system={"timeout_s": 0.2})
    program = "import evaluation_harness as evh; evh.open_project().run('g')"
    subprocess.run([EVH[0], "-c", program], cwd=project.root, check=True, timeout=120)
