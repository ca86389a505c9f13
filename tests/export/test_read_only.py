"""Commands that only read a project work where it cannot be written."""

import ctypes
import json
import os
import stat
import subprocess
import sys
import urllib.request

import pytest

from evaluation_harness.store.runs import NUMBERS, OUTPUTS, run_folder
from support.label_sets import label
from support.workspace import EVH

_PR_CAPBSET_DROP = 24
_CAP_DAC_OVERRIDE = 1


def obey_permissions():
    """Root may write anywhere, unless the child gives up the capability to."""
    if os.geteuid() == 0 and sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0)


def start(folder, *command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = list(map(str, command))
    return subprocess.Popen(words, cwd=folder, text=True, preexec_fn=obey_permissions, **pipes)


def evh(project, *arguments, code=0):
    with start(project.root, *EVH, *arguments) as process:
        said = "".join(process.communicate(timeout=300))
    assert process.returncode == code, said
    return said


def set_writable(root, is_writable):
    for path in [root, *root.rglob("*")]:
        mode = path.stat().st_mode
        path.chmod(mode | stat.S_IWUSR if is_writable else mode & ~0o222)


@pytest.fixture
def checkout(project):
    """With the lock, and the unfinished run, that a killed command leaves behind."""
    project.scores({"a": [1] * 20, "b": [0] * 20})
    project.policy({"min": 0.5})
    label(project, "ann", "yn")
    label(project, "bob", "yy")
    run = next(one["run"] for one in project.json("runs") if one["arm"] == "b")
    header = run_folder(project.project, run) / "run.json"
    unsealed = dict.fromkeys(("finished_at", "outputs_sha256", "numbers_sha256"))
    unsealed |= {"status": "RUNNING", "completeness": "PARTIAL"}
    header.write_text(json.dumps(json.loads(header.read_text()) | unsealed))
    for name in (OUTPUTS, NUMBERS):
        header.with_name(name).unlink()
    project.write(".evh/lock", "")
    (project.root / "volume").mkdir()
    set_writable(project.root, False)
    try:
        with start(project.root, sys.executable, "-c", "open('probe', 'w')") as probe:
            if "PermissionError" not in probe.communicate()[1]:
                pytest.skip("this user cannot be kept from writing")
        yield project
    finally:
        set_writable(project.root, True)


def test_every_reading_command_works_and_leaves_nothing_behind(checkout, tmp_path):
    out = tmp_path / "elsewhere"
    evh(checkout, "catalog", "--out", out / "site")
    evh(checkout, "verify", out / "site")
    evh(checkout, "copy-data", "--out", out / "copy")
    assert sorted(path.name for path in out.iterdir()) == ["copy", "site"]
    evh(checkout, "validate")
    evh(checkout, "goals")
    sets = ["--dataset-id", "d", "--labels", "ann,bob"]
    evh(checkout, "label-agreement", *sets)
    evh(checkout, "reference-promote", *sets, "--tier", "gold", "--dry-run")
    evh(checkout, "gate", "p", "--arm", "a")
    assert "CANCELLED" in evh(checkout, "runs")
    assert "--out" in evh(checkout, "catalog", code=2)


def test_an_output_folder_that_cannot_be_replaced_is_filled(checkout):
    volume = checkout.root / "volume"
    volume.chmod(0o755)
    (volume / "CNAME").write_text("example.org")
    evh(checkout, "catalog", "--out", volume)
    (volume / "stray.html").write_text("from an earlier build")
    evh(checkout, "catalog", "--out", volume)
    evh(checkout, "verify", volume)
    names = {path.name for path in volume.iterdir()}
    assert "CNAME" in names
    assert not any(name.startswith((".evh", "stray")) for name in names)


def test_the_preview_is_served(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with start(checkout.root, *EVH, "catalog-serve", "--port", "0") as server:
        try:
            address = next(line for line in server.stdout if "http://" in line).split()[1]
            assert json.load(urllib.request.urlopen(f"{address}api/goals.json"))[0]["goal"] == "g"
        finally:
            server.kill()


def test_the_mcp_server_answers(checkout):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "runs", "arguments": {}}},
    ]
    with start(checkout.root, *EVH, "mcp") as server:
        try:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            replies = map(json.loads, server.stdout)
            found = next(reply for reply in replies if reply.get("id") == 2)
            assert found["result"]["structuredContent"]["total"] == 2
        finally:
            server.kill()
