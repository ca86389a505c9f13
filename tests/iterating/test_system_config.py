"""A run keeps the settings and prompts that made it, and never a secret."""

import json

import pytest

from evaluation_harness.store.credential_names import KEY_NAME
from evaluation_harness.views.privacy.text import Shown, Withheld
from evaluation_harness.views.sources.opening import open_facts

READS_A_PROMPT = """
    from pathlib import Path

    def answer(text, **params):
        Path("prompts/p.txt").read_text(), Path("table.txt").read_text()
        return text
"""


def latest_config(project, public=False):
    facts = open_facts(project.project, public=public)
    return facts.run_config(facts.runs()[-1].run)


@pytest.fixture
def edited(project):
    project.echo_items(3)
    for prompt, level in [("Be brief.\nBe kind.\n", 1), ("Be brief.\nBe blunt.\n", 2)]:
        project.write("prompts/p.txt", prompt)
        project.write("table.txt", f"row {level}")
        project.arm("a", READS_A_PROMPT, params={"level": level, "same": True})
        project.evh("run --goal g")
    return project


def test_the_diff_has_settings_prompts_and_the_names_of_other_files(edited):
    config = latest_config(edited)
    assert config.system_config.value["prompts"] == {"prompts/p.txt": "Be brief.\nBe blunt.\n"}
    level, prompt, table = config.since_previous.changes.value
    assert level.summary == "params.level: 1 → 2"
    assert prompt.lines == ["@@ -1,2 +1,2 @@", " Be brief.", "-Be kind.", "+Be blunt."]
    assert (table.name, table.lines) == ("table.txt", None)
    assert not any(b"row 2" in data for data in edited.files("data/runs").values())


def test_the_public_learn_only_what_kind_of_thing_changed(edited):
    config = latest_config(edited, public=True)
    assert config.system_config == config.since_previous.changes == Withheld("system_config")
    assert config.since_previous.changed == Shown(["params", "a file that it uses"])
    edited.write("data/project.yaml", {"egress": ["system_config"]})
    assert latest_config(edited, public=True) == latest_config(edited)
    edited.evh("dataset-hide d")
    assert latest_config(edited, public=True).since_previous.changes == Withheld("system_config")


def test_a_run_that_kept_nothing_says_so(edited):
    min(
        edited.root.glob("data/runs/*/system_config.json"), key=lambda p: p.stat().st_mtime
    ).unlink()
    diff = latest_config(edited).since_previous
    assert "earlier run are unknown" in diff.note
    assert diff.changed.value == ["prompts/p.txt", "table.txt"]
    edited.evh("validate")


def test_no_secret_is_kept(project, serve):
    server = serve(lambda request: {"answer": "t0"})
    project.echo_items(1)
    http = {
        "url": f"{server.url}/?key=zq-in-query",
        "headers": {"X-Token": "zq-in-header", "Authorization": "Bearer ${THE_KEY}"},
    }
    params = {"accessToken": "zq-in-params", "note": "use zq-from-env-123", "max_tokens": 5}
    project.write("data/arms/a.yaml", {"system": {"http": http}, "params": params})
    project.evh("run --goal g", env={"THE_KEY": "zq-from-env-123"})
    (kept,) = project.root.glob("data/runs/*/system_config.json")
    assert "zq-" not in kept.read_text()
    settings = json.loads(kept.read_text())["settings"]
    assert settings["params"] == {"accessToken": "…", "note": "use [redacted]", "max_tokens": 5}


def test_another_arms_key_is_redacted_and_a_models_name_is_not(project):
    project.echo_items(1)
    project.write(".env", "ANTHROPIC=sk-ant-zq1234567\nJUDGE_MODEL=acme-large-20240101\n")
    project.write("prompts/p.txt", "sk-ant-zq1234567 sk-zq7654321 acme-large-20240101")
    project.arm("a", "def answer(text): return open('prompts/p.txt').read() and text")
    project.evh("run --goal g", env={"MYKEY": "sk-zq7654321"})
    (kept,) = project.root.glob("data/runs/*/system_config.json")
    prompts = json.loads(kept.read_text())["prompts"]
    assert prompts == {"prompts/p.txt": "[redacted] [redacted] acme-large-20240101"}


def test_an_edit_to_a_setting_that_is_not_kept_is_named(project, serve):
    server = serve(lambda request: {"answer": "t0"})
    project.echo_items(1)
    for word in ("zq-one", "zq-two"):
        http = {"url": f"{server.url}/?v={word}", "headers": {"X-Mode": word, "X-Same": "1"}}
        project.write("data/arms/a.yaml", {"system": {"http": http}, "params": {"sort_key": word}})
        project.evh("run --goal g")
    changed = ["params.sort_key", "system.http.headers.X-Mode", "system.http.url"]
    assert project.json("diff --goal g")["arms"][0]["changed"] == changed
    public = project.json("diff --goal g", env={"EVH_PUBLIC": "1"})["arms"][0]["changed"]
    assert public == ["params", "system.http.headers", "system.http.url"]
    assert not any(b"zq-" in f.read_bytes() for f in project.root.glob("data/runs/*/system*"))


def test_names_that_only_end_like_a_credential_are_settings():
    assert not any(map(KEY_NAME.search, ["monkey", "max_tokens", "author", "keywords"]))
    assert all(map(KEY_NAME.search, ["acme.token", "accessToken", "X-Api-Key"]))
