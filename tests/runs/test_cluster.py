"""A real Dask scheduler and two worker processes."""

import json

import pytest

from evaluation_harness.store.captures import read_capture
from support.cluster import dask_cluster, wait_until

SLOW = """
    import os, time

    def answer(text):
        with open("calls.log", "a") as log:
            print(os.getpid(), file=log)
        time.sleep(0.05)
        if text == "t3":
            raise ValueError(text)
        return text + open("suffix.txt").read()
"""


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path / "cluster", threads=2) as running:
        yield running


def test_no_item_is_lost_or_doubled_when_a_worker_dies(project, cluster):
    project.echo_items(120)
    project.write("suffix.txt", "")
    project.arm("a", SLOW)
    log, workers = project.root / "calls.log", {str(worker.pid) for worker in cluster.workers}
    with project.process.start("run", "--goal", "g", "--scheduler", cluster.address) as process:
        wait_until(lambda: log.exists() and set(log.read_text().split()) == workers)
        cluster.workers[0].kill()
        assert process.wait(120) == 0, process.stderr.read()
    assert set(project.calls()) == workers

    def answers():
        return {item: (one["output"], one["error"]) for item, one in project.outputs().items()}

    spread = answers()
    project.evh("validate")
    project.evh("run --goal g --fresh")
    assert spread == answers()
    project.write("suffix.txt", "!")
    assert all(run["stale"] for run in project.json("runs"))


def test_a_capture_over_workers_is_the_same_as_on_one_machine(project, cluster):
    for part in range(5):
        project.write_jsonl(
            f"logs/{part}.jsonl", [{"id": f"{part}-{n}", "body": "x"} for n in range(200)]
        )
    command = [
        "capture",
        "--importer",
        "jsonl",
        "--sample-rate",
        "0.2",
        "--query",
        json.dumps({"path": "logs/*"}),
    ]
    project.process.evh(*command, "--capture", "here")
    project.process.evh(*command, "--capture", "there", "--scheduler", cluster.address)
    here, there = (read_capture(project.project, name) for name in ("here", "there"))
    assert (there.records, there.sample) == (here.records, here.sample)
    project.write("logs/5.jsonl", '{"id": "a", "body": "x"}\n{')
    message = project.process.refused(*command, "--capture", "bad", "--scheduler", cluster.address)
    assert "logs/5.jsonl, line 2" in message


def test_workers_run_with_the_variables_that_an_arm_lists(project, cluster):
    project.echo_items(2)
    project.arm(
        "a", "import os\ndef answer(_): return os.environ['MODE']", system={"env": ["MODE"]}
    )
    project.process.evh("run", "--goal", "g", "--scheduler", cluster.address, env={"MODE": "ours"})
    assert project.json("runs", env={"MODE": "ours"})[0]["n_errors"] == 0
