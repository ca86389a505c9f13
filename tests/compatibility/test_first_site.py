"""`first-release/site.zip` is a site that the first release built from synthetic scores.

By today's rule its answer would differ: an arm was never run, and the recommended one costs twice
what its baseline does. `second-rule/site.zip`, also synthetic, is of the rule's second version.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from evaluation_harness.store.hashing import digest_bytes
from support.data_project import DataProject


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "first-release/site.zip", tmp_path)
    return DataProject(tmp_path)


@pytest.fixture
def second(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "second-rule/site.zip", tmp_path)
    return DataProject(tmp_path)


def edit(folder, path, pattern, replacement):
    """Change one thing in a file, and make the manifest fit."""
    edited, n_edits = re.subn(
        pattern, replacement, (folder.root / "site" / path).read_text(), count=1
    )
    assert n_edits == 1
    folder.write(f"site/{path}", edited.encode())
    manifest = json.loads((folder.root / "site/api/manifest.json").read_bytes())
    manifest["files"] |= {path: digest_bytes(edited.encode())} if path in manifest["files"] else {}
    folder.write("site/api/manifest.json", json.dumps(manifest))


def test_it_is_verified_by_its_own_rule_and_told_that_todays_differs(old):
    found = old.json("verify site")
    assert (found["rule_version"], found["changed_by_todays_rule"]) == (1, ["g"])
    assert found["n_figures"] > 10
    assert "run `evh catalog` again" in old.evh("verify site").stdout


@pytest.mark.parametrize(
    ("path", "pattern", "replacement"),
    [
        ("api/goals/g.json", '"established"', '"provisional"'),
        ("api/goals/g.json", '"BLOCK"', '"ALLOW"'),
        ("api/goals/g.json", r'"estimate":0\.769', '"estimate":0.669'),
        ("api/goals/g.json", '"n_items":32', '"n_items":33'),
        ("api/goals.json", r"scores 1\.000", "scores 0.999"),
        ("index.html", r"scores 1\.000", "scores 0.999"),
        ("goals/g.html", r">0\.333 <", ">0.433 <"),
    ],
)
def test_an_edited_figure_in_it_is_still_found(old, path, pattern, replacement):
    edit(old, path, pattern, replacement)
    assert "scores" in old.json("verify site", code=1)["findings"][0]["problem"]


def test_a_site_that_wrote_shares_as_decimals_is_still_verified(second):
    found = second.json("verify site")
    assert (found["rule_version"], found["n_figures"], found["findings"]) == (2, 34, [])


@pytest.mark.parametrize(
    ("path", "pattern", "replacement"),
    [
        ("api/goals/g.json", '"established"', '"provisional"'),
        ("api/goals/g.json", '"kind":"blocked"', '"kind":"warned"'),
        ("api/goals/g.json", '"ruled_out":"[^"]*"', '"ruled_out":null'),
        ("index.html", r"scores 0\.887", "scores 0.987"),
        ("index.html", "is undecided on", "passes"),
        ("goals/g.html", r">0\.887 <", ">0.987 <"),
    ],
)
def test_an_edit_to_such_a_site_is_still_found(second, path, pattern, replacement):
    edit(second, path, pattern, replacement)
    assert "scores" in second.json("verify site", code=1)["findings"][0]["problem"]


def test_a_new_site_records_its_rule_and_one_from_a_later_rule_is_refused(project):
    project.scores({"a": [1, 0]})
    project.evh("catalog")
    assert project.json("verify site")["rule_version"] == 3
    edit(project, "api/manifest.json", '"rule_version": 3', '"rule_version": 99')
    assert "Upgrade evh" in project.refused("verify site")
