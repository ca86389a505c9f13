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
def lab(lab):
    lab.capture("c1", RECORDS)
    return lab


def test_only_the_body_becomes_the_item(lab):
    lab.evh(MAKE)
    assert lab.inputs("d") == {one["id"]: one["body"] for one in RECORDS}
    assert lab.items("d")["c"].origin["capture"] == lab.dataset("d").made_from.capture == "c1"
    written = lab.files("data/datasets") | lab.files("data/sources")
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
def test_selection(lab, flags, kept):
    lab.evh(f"{MAKE} {flags}")
    assert sorted(lab.items("d")) == kept.split()


def test_named_fields_alone_are_kept(lab):
    lab.evh(f"{MAKE} --field channel --one-per print")
    assert list(lab.dataset("d").fields) == ["channel"]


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
def test_refusals(lab, flags, cause):
    assert cause in lab.refused(f"{MAKE} {flags}")


def test_a_version_reads_the_chain_and_repeats_nothing_of_its_parent(lab):
    lab.evh(f"{MAKE} --where print:f2")
    later = [record("f", 6, "DISK FULL"), record("g", 7, "New")]
    lab.capture("c2", later, "--since-capture c1")
    lab.evh("dataset-from-capture c2 --dataset-id d2 --from d --dedup text")
    assert sorted(lab.items("d2")) == ["c", "d", "e", "g"]


def test_a_continuation_of_a_scrubbed_capture_waits_for_its_own_scrub(lab):
    scrub = f"{shlex.quote(sys.executable)} -c pass {{records}}"
    lab.evh("capture-scrub c1 --command", scrub)
    lab.capture("c2", [record("g", 7, "New")], "--since-capture c1")
    assert "not scrubbed" in lab.refused("dataset-from-capture c2 --dataset-id d")
    lab.evh("capture-scrub c2 --command", scrub)
    lab.evh("dataset-from-capture c2 --dataset-id d")
    assert len(lab.items("d")) == 6


def test_inputs_are_restored_from_the_capture(lab):
    lab.evh(MAKE)
    before = lab.files()
    shutil.rmtree(lab.root / "data/sources")
    lab.evh("dataset-materialize --dataset-id d")
    assert lab.files() == before
    shutil.rmtree(lab.root / "data/sources")
    shutil.rmtree(lab.root / "data/captures/c1/records")
    assert "capture-fetch" in lab.refused("dataset-materialize --dataset-id d")
