"""Installed as users install it, far from the checkout, the starter runs to a catalog."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from support.browser import chromium, watched_page
from support.workspace import REPOSITORY

SHIPPED = {
    "evaluation_harness": "",
    **{name: f"{name}/" for name in ("catalog", "templates", "static")},
}


def run(*words, cwd):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree's packages, as a repository of their own."""
    folder = tmp_path_factory.mktemp("source")
    for name in SHIPPED:
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-qm",
        "All",
        cwd=folder,
    )
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=folder)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_name(source, wheel):
    expected = {
        f"evaluation_harness/{prefix}{path.relative_to(source / name).as_posix()}"
        for name, prefix in SHIPPED.items()
        for path in (source / name).rglob("*.*")
    }
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name
    } == expected
    assert "evaluation_harness/starter/chat/.env.example" in expected


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_starter_to_a_goal_page(source, wheel, tmp_path, kind):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    package = wheel if kind == "wheel" else f"git+{source.as_uri()}"
    constraints = REPOSITORY / "constraints.txt"
    run(
        tmp_path / "env/bin/pip",
        "install",
        "--no-compile",
        "-c",
        constraints,
        package,
        cwd=tmp_path,
    )
    run(tmp_path / "env/bin/evh", "init", "chat", "--chat", "--github", cwd=tmp_path)
    run(tmp_path / "env/bin/evh", "validate", cwd=tmp_path / "chat")
    run(tmp_path / "env/bin/evh", "init", "mine", cwd=tmp_path)
    for command in (
        "run --goal starter --policy release --arm keywords",
        "run --goal starter",
        "catalog",
        "label-page --goal starter --out page.html",
    ):
        run(tmp_path / "env/bin/evh", *command.split(), cwd=tmp_path / "mine")
    base = (tmp_path / "mine/site").as_uri()
    with chromium() as browser, watched_page(browser, base) as page:
        page.goto(f"{base}/goals/starter.html")
        assert "[77.4%, 95.2%]" in page.locator("[data-recommendation=keywords]").inner_text()
