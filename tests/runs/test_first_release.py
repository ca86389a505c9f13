"""Which of the first release's runs stay current. That release wrote `first-release/arms`."""

import json
import re
import shutil

import pytest
import yaml

from evaluation_harness.store.hashing import digest, digest_bytes
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import count_cut_short, list_runs
from support.data_project import DataProject
from support.workspace import REPOSITORY

ORDINARY = ["patterns", "chat", "http"]


@pytest.fixture
def old(tmp_path):
    source = REPOSITORY / "tests/compatibility/first-release/arms"
    return DataProject(shutil.copytree(source, tmp_path / "old").resolve())


def calls(project):
    return {row["arm"]: row["calls"] for row in project.json("run --goal g --dry-run")["arms"]}


def stale(project):
    return {run["arm"] for run in project.json("runs") if run["stale"]}


def test_only_outputs_that_may_be_wrong_are_asked_for_again(old):
    one_row = {"broken": 1, "redacted": 1}
    every_row = {"early": 2, "folder": 2, "reordered": 2, "unsent": 2}
    assert calls(old) == dict.fromkeys(ORDINARY, 0) | one_row | every_row
    assert stale(old) == {*one_row, *every_row}


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_its_hashes_hold_with_either_line_end(old, line_end):
    for path in (old.root / "router.py", *old.root.glob("read/*")):
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end))
    assert stale(old).isdisjoint(ORDINARY)


@pytest.mark.parametrize(
    ("file", "before", "after", "arm"),
    [
        ("read/two.txt", b"a", b"c", "patterns"),
        ("router.py", b"return text", b"return None", "patterns"),
        ("data/arms/chat.yaml", b"1.1\n", b"1.10\n", "chat"),
        ("data/arms/chat.yaml", b"answer: {}, why: {}", b"why: {}, answer: {}", "chat"),
    ],
)
def test_its_runs_still_go_stale(old, file, before, after, arm):
    old.write(file, (old.root / file).read_bytes().replace(before, after))
    assert arm in stale(old)


def test_its_outputs_are_reused_in_a_run_of_today(old):
    path = old.root / "data/arms/patterns.yaml"
    path.write_text(path.read_text() + "replicates: 2\n")
    assert "2 calls, 2 reused" in old.evh("run --goal g --arm patterns").stderr
    assert calls(old)["patterns"] == 0


def rewrite_rows(project, arm, before, after):
    """Make the arm's run one in which the server had said something else."""
    (folder,) = project.root.glob(f"data/runs/*-{arm}-*")
    outputs = (folder / "outputs.jsonl").read_bytes().replace(before, after)
    header = json.loads((folder / "run.json").read_text())
    (folder / "outputs.jsonl").write_bytes(outputs)
    (folder / "run.json").write_text(json.dumps(header | {"outputs_sha256": digest_bytes(outputs)}))


def test_its_cut_replies_are_counted_and_still_are_once_reused(old):
    def counts():
        project = Project.at(old.root)
        return [count_cut_short(project, run) for run in list_runs(project) if run.arm == "broken"]

    assert counts() == [0]
    rewrite_rows(old, "broken", b'"finish_reason":"error"', b'"finish_reason":"length"')
    path = old.root / "data/arms/broken.yaml"
    arm = yaml.safe_load(path.read_text())
    arm["system"]["chat"]["price_per_mtok"] = {"input": 7, "output": 7}
    path.write_text(yaml.safe_dump(arm))
    assert "0 calls, 2 reused" in old.evh("run --goal g --arm broken").stderr
    assert counts() == [1, 1]


def test_validate_names_the_stale_runs_and_the_free_remedy_for_a_version(old):
    path = old.root / "data/arms/chat.yaml"
    path.write_text(path.read_text().replace("1.1\n", "1.10\n"))
    said = " ".join(old.evh("validate").stdout.split())
    assert set(re.findall(r"The latest run of `(\w+)`", said)) == stale(old)
    assert 'write "1.1" there' in said
    path.write_text(path.read_text().replace("1.10\n", '"1.1"\n'))
    assert calls(old)["chat"] == 0


@pytest.mark.parametrize(
    ("before", "after", "n_calls"),
    [
        ("GET /users/{id}", r"GET /users/\{id}", 0),
        (r"See C:\data\{input}", r"See C:\data\\{input}", 0),
        ("See {input}", r"See \{input}", 2),
        ("GET /users/{id}", r"GET /people/\{id}", 2),
    ],
)
def test_an_escape_that_keeps_the_requests_the_same_costs_nothing(old, before, after, n_calls):
    chat = {"base_url": "http://127.0.0.1:46243", "model": "m"}
    (path,) = old.root.glob("data/runs/*-chat-*/run.json")
    header = json.loads(path.read_text())
    # The first release's hash of an arm with no params and no files.
    header["system"]["sha256"] = digest([{"chat": chat | {"system_prompt": before}}, {}, {}, []])
    path.write_text(json.dumps(header))
    old.write("data/arms/chat.yaml", {"system": {"chat": chat | {"system_prompt": after}}})
    assert calls(old)["chat"] == n_calls


@pytest.mark.parametrize(
    ("prompt", "cause", "mended"),
    [
        (r"C:\data\{input}", "backslash", r"`\\{input}`"),
        (r"\boxed{input}", "LaTeX", r"`\boxed{{input}}`"),
    ],
)
def test_a_prompt_that_it_filled_is_refused_with_what_to_write(old, prompt, cause, mended):
    arm = yaml.safe_load((old.root / "data/arms/chat.yaml").read_text())
    arm["system"]["chat"]["prompt"] = prompt
    old.write("data/arms/chat.yaml", arm)
    said = old.refused("run --goal g --arm chat --dry-run")
    assert cause in said
    assert mended in said
