import io
import shutil
import sys
import tarfile

import pytest

from evaluation_harness.captures.records import read_chain

RECORDS = [
    {"id": f"r{n}", "body": f"key SECRET {n}", "url": f"https://example.org/SECRET/{n}"}
    for n in range(3)
]
SCRUBBER = """
    import pathlib, sys
    for path in pathlib.Path(sys.argv[1]).glob("*.json"):
        path.write_text(path.read_text().replace("SECRET", "x"))
"""


def scrub(project, name, code=SCRUBBER, how="evh"):
    project.write("scrub.py", code)
    return getattr(project, how)(
        f"capture-scrub {name}", "--command", f"{sys.executable} scrub.py {{records}}"
    )


def test_a_scrub_reaches_bodies_and_urls_and_is_recorded(project):
    project.capture("c", RECORDS)
    scrub(project, "c")
    stored = b"".join(project.files().values())
    assert b"SECRET" not in stored
    assert sys.executable.encode() not in stored
    assert b'"scrub.py": "sha256:' in stored
    assert read_chain(project.project, "c")["r1"].record.url == "https://example.org/x/1"
    assert project.json("captures")[0]["scrubbed"]
    project.evh("validate")


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("sys.exit(3)", "exit code 3"),
        ("path.write_text('{')", "no longer JSON"),
        ("path.unlink()", "is gone"),
        ("path.write_text(path.read_text().replace('\"r', '\"q'))", "another id"),
    ],
)
def test_a_failed_scrub_changes_nothing(project, ending, expected):
    project.capture("c", RECORDS)
    assert expected in scrub(project, "c", f"{SCRUBBER}    {ending}\n", how="refused")


def test_a_continuation_is_scrubbed_before_use_and_a_cited_capture_is_not(project):
    project.capture("c", RECORDS[:2])
    scrub(project, "c")
    project.capture("next", RECORDS, "--since-capture c")
    assert "not scrubbed" in project.refused("dataset-from-capture next --dataset-id d")
    scrub(project, "next")
    project.evh("dataset-from-capture next --dataset-id d")
    assert "cited by the dataset `d`" in scrub(project, "c", how="refused")


@pytest.fixture
def kept_out(project, tmp_path):
    """The records of a capture, moved out of the project."""
    project.capture("c", RECORDS)
    return shutil.move(project.root / "data/captures/c/records", tmp_path / "kept" / "records")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_records_kept_out_of_git_are_fetched_by_hash(project, kept_out, serve, tmp_path, kind):
    assert project.json("validate")["not_fetched"] == ["c"]
    assert "capture-fetch" in project.refused("dataset-from-capture c --dataset-id d")
    archive = tmp_path / shutil.make_archive(tmp_path / "a", kind, kept_out.parent)
    project.evh("capture-fetch c --from", serve(lambda _: archive.read_bytes()).url)
    assert project.json("validate")["not_fetched"] == []


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{}")])
def test_an_archive_that_lacks_a_true_record_writes_nothing(project, kept_out, tmp_path, damage):
    damage(kept_out / "r1.json")
    archive = shutil.make_archive(tmp_path / "a", "tar", kept_out.parent)
    assert "r1:" in project.refused("capture-fetch c --from", archive)


def test_an_archives_names_and_links_choose_no_place(project, kept_out, tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("records/r0.json")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "escaped")
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("../../../../escaped"), io.BytesIO())
        archive.add(kept_out, "../records")
    project.evh("capture-fetch c --from", (tmp_path / "a.tar").as_uri())
    assert not list(tmp_path.rglob("escaped"))
    project.evh("validate")
