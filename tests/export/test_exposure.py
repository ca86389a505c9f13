"""Text that was published and is then hidden does not stay on show without a word."""

import shutil
import urllib.error
import urllib.request

import pytest

QUOTE = "my card was swallowed by the machine on Tuesday"


@pytest.fixture
def published(project):
    """A site with a goal that quotes an item, so that it cannot be built once that is hidden."""
    project.write("data/project.yaml", {"egress": ["raw_inputs"]})
    project.create("d", [{"id": "a", "text": QUOTE}])
    project.goal(statement=QUOTE)
    project.evh("catalog")
    return project


def test_the_earlier_site_is_named_until_it_is_replaced(published, tmp_path):
    warning = "site/ may still hold the text of `d`"
    assert warning in published.evh("dataset-hide d").stderr
    assert warning in published.refused("catalog")
    published.goal()
    assert warning in published.evh("catalog --out", tmp_path / "elsewhere").stderr
    assert published.evh("catalog").stderr == ""


def test_a_failed_build_says_nothing_of_text_unless_less_may_be_shown(published):
    published.goal(statement="See [the notes](notes.html).")
    assert "still hold" not in published.refused("catalog")
    published.write("data/project.yaml", {"egress": []})
    assert "site/ still holds raw_inputs" in published.refused("catalog")


def test_a_preview_that_was_left_behind_is_named(published):
    shutil.copytree(published.root / "site", published.root / ".evh/preview")
    published.create("again", [{"text": QUOTE}], "--hide-text")
    assert ".evh/preview/ may still hold the text of `again`" in published.refused("catalog")


def test_an_earlier_copy_is_named_when_it_cannot_be_made_again(published):
    published.evh("copy-data --out copy")
    published.evh("dataset-hide d")
    assert "copy may still hold the text of `d`" in published.refused("copy-data --out copy")


@pytest.fixture
def preview(published):
    with published.process.start("catalog-serve", "--port", "0") as server:
        address = next(line for line in server.stdout if "http://" in line).split()[1]

        def get(path):
            try:
                return urllib.request.urlopen(address + path).read().decode()
            except urllib.error.HTTPError as error:
                return f"{error.code} {error.read().decode()}"

        yield get
        server.kill()


def test_a_running_preview_withdraws_every_file_that_held_the_text(published, preview):
    files = published.files(".evh/preview")
    paths = [path.removeprefix(".evh/preview/") for path in files if QUOTE.encode() in files[path]]
    script = next(path for path in paths if path.endswith(".js"))
    published.create("again", [{"text": QUOTE}], "--hide-text")
    for path in (script, *paths):
        assert preview(path).startswith("503")
        assert "data/goals/g.yaml" in preview(path)
    assert published.files(".evh/preview") == {}
    published.goal()
    assert "Evaluations" in preview("index.html")
    assert not any("swallowed" in preview(path) for path in paths)


def test_hiding_removes_a_preview_without_waiting_for_a_request(published, preview):
    published.evh("dataset-hide d")
    assert published.files(".evh/preview") == {}
    assert preview("index.html").startswith("503")


def test_a_preview_says_that_it_is_out_of_date_and_survives_being_deleted(published, preview):
    shutil.rmtree(published.root / ".evh")
    assert QUOTE in preview("goals/g.html")
    published.write("data/goals/g.yaml", "datset: d")
    assert all(part in preview("goals/g.html") for part in (QUOTE, "out of date", "datset"))
