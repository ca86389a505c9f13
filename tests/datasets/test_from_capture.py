import shlex
import shutil
import sys

import pytest


def record(name, day, body, **fields):
    return {
        "id": name,
        "body": body,
        "created_at": f"2026-01-{day:02}T00:00:00Z",
        "fields": fields,
        "outcome": {"verdict": f"hindsight-{name}"},
    }


RECORDS = [
    record("b:2", 2, "Disk full", channel="web", print="f1"),
    record("a:1", 1, "disk  FULL ", channel="app", print="f1"),
    record("c", 3, "Disk full", channel="web", print="f2"),
    record("d", 4, {"title": "Slow"}, channel="mail"),
    record("e", 5, "Other", channel="web"),
]
MAKE = "dataset-from-capture c1 --dataset-id d"


@pytest.fixture
def project(project):
    project.capture("c1", RECORDS)
    return project


def test_only_the_body_becomes_the_item(project):
    project.evh(MAKE)
    assert project.inputs("d") == {one["id"]: one["body"] for one in RECORDS}
    assert (
        project.items("d")["c"].origin["capture"] == project.dataset("d").made_from.capture == "c1"
    )
    written = project.files("data/datasets") | project.files("data/sources")
    assert b"hindsight" not in b"".join(written.values())


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--where channel:web", "b:2 c e"),
        ("--where channel:app --where Channel:mail", "a:1 d"),
        ("--where channel:web --where print:f1", "b:2"),
        ("--where outcome.verdict:hindsight-a:1", "a:1"),
        ("--dedup exact", "a:1 b:2 d e"),
        ("--dedup text", "a:1 d e"),
        ("--one-per print", "a:1 c d e"),
        ("--where channel:web --dedup text", "b:2 e"),
    ],
)
def test_selection(project, flags, kept):
    project.evh(f"{MAKE} {flags}")
    assert sorted(project.items("d")) == kept.split()


def test_named_fields_alone_are_kept(project):
    project.evh(f"{MAKE} --field channel --one-per print")
    assert list(project.dataset("d").fields) == ["channel"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--where chanel:web", "Did you mean `channel`"),
        ("--where channel:Web", "Did you mean `web`"),
        ("--where channel", "FIELD:VALUE"),
        ("--one-per nothing", "no record has a field"),
        ("--field verdict", "no record has a field"),
    ],
)
def test_refusals(project, flags, cause):
    assert cause in project.refused(f"{MAKE} {flags}")


def test_a_version_reads_the_chain_and_repeats_nothing_of_its_parent(project):
    project.evh(f"{MAKE} --where print:f2")
    later = [record("f", 6, "DISK FULL"), record("g", 7, "New")]
    project.capture("c2", later, "--since-capture c1")
    project.evh("dataset-from-capture c2 --dataset-id d2 --from d --dedup text")
    assert sorted(project.items("d2")) == ["c", "d", "e", "g"]


def test_a_continuation_of_a_scrubbed_capture_waits_for_its_own_scrub(project):
    scrub = f"{shlex.quote(sys.executable)} -c pass {{records}}"
    project.evh("capture-scrub c1 --command", scrub)
    project.capture("c2", [record("g", 7, "New")], "--since-capture c1")
    assert "not scrubbed" in project.refused("dataset-from-capture c2 --dataset-id d")
    project.evh("capture-scrub c2 --command", scrub)
    project.evh("dataset-from-capture c2 --dataset-id d")
    assert len(project.items("d")) == 6


def test_inputs_are_restored_from_the_capture(project):
    project.evh(MAKE)
    before = project.files()
    shutil.rmtree(project.root / "data/sources")
    project.evh("dataset-materialize --dataset-id d")
    assert project.files() == before
    shutil.rmtree(project.root / "data/sources")
    shutil.rmtree(project.root / "data/captures/c1/records")
    assert "capture-fetch" in project.refused("dataset-materialize --dataset-id d")
