import shutil
import subprocess

import pytest

from support.data_project import DataProject
from support.tampering import first_finding_after


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = DataProject(tmp_path_factory.mktemp("starter"))
    project.evh("init")
    project.evh("run --goal starter")
    project.evh("catalog")
    return project


@pytest.fixture
def starter(built, tmp_path):
    return DataProject(shutil.copytree(built.root, tmp_path / "starter"))


def test_a_copy_holds_no_code_and_gives_the_same_site(starter, tmp_path):
    starter.evh("copy-data --out", tmp_path / "copy")
    copy = DataProject(tmp_path / "copy")
    assert not [name for name in copy.files(".") if name.endswith(".py")]
    copy.evh("catalog")
    assert copy.files("site") == starter.files("site")
    for command in (
        "gate release --arm keywords",
        "compare keywords first-word --goal starter",
        "inspect --goal starter",
    ):
        assert copy.json(command) == starter.json(command, env={"EVH_PUBLIC": "1"})
    copy.evh("validate")
    assert "only be read" in copy.refused("run --goal starter")


def test_a_copy_keeps_a_stale_run_stale(starter):
    starter.write(
        "data/arms/keywords.yaml", {"system": {"callable": "systems/routers.py:keywords"}}
    )
    starter.evh("copy-data --out copy")
    assert (
        DataProject(starter.root / "copy").standings("starter")["keywords"]["ruled_out_code"]
        == "stale"
    )


def test_in_a_checkout_untracked_runs_and_references_are_refused(starter):
    subprocess.run(["git", "init", "-q"], cwd=starter.root, check=True)
    assert "untracked" in starter.refused("copy-data --out copy")
    subprocess.run(["git", "add", "data"], cwd=starter.root, check=True)
    starter.evh("copy-data --out copy")
    (starter.root / ".git/config").write_text("[broken")
    assert "Git cannot read this checkout" in starter.evh("copy-data --out copy").stderr


@pytest.mark.parametrize(
    ("path", "pattern", "replacement"),
    [
        ("api/goals/starter.json", r'"interval":\[0\.77', '"interval":[0.87'),
        ("api/goals/starter.json", '"established"', '"provisional"'),
        ("api/goals/starter.json", '"BLOCK"', '"ALLOW"'),
        ("api/goals.json", '"leader":"keywords"', '"leader":"first-word"'),
        ("api/scores/starter/0-keywords.json", r"1\.0,", "0.0,"),
        ("goals/starter.html", r">43\.3% <", ">53.3% <"),
        ("goals/starter.html", 'recommendation="keywords"', 'recommendation="first-word"'),
        ("index.html", r"88\.3%", "98.3%"),
    ],
)
def test_verify_fails_on_one_edited_figure_even_if_its_hash_is_made_to_fit(
    starter, path, pattern, replacement
):
    starter.evh("verify site")
    assert "scores" in first_finding_after(starter, path, pattern, replacement)


def test_verify_needs_no_project_and_notices_any_changed_file(starter, tmp_path):
    elsewhere = DataProject(tmp_path)
    elsewhere.evh("verify starter/site")
    starter.write("site/runs.html", "edited")
    assert "runs.html" in elsewhere.evh("verify starter/site", code=1).stdout


def test_verify_reads_a_long_name_that_a_page_may_break(project):
    project.scores({"provider/a_rather_long_model_name": [1, 1], "b": [0, 0]})
    project.evh("catalog")
    assert b"<wbr>" in project.files("site")["site/index.html"]
    project.evh("verify site")
