"""The manual's commands run, its examples are valid, and what is generated is up to date."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from jsonschema import validate

import evaluation_harness
from evaluation_harness.cli.table import COMMANDS
from evaluation_harness.decisions.reasons import Reason
from evaluation_harness.text.terms import TERMS
from support.actions import AUTHOR
from support.workspace import REPOSITORY, shell

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *DOCS.rglob("*.md"), *REPOSITORY.glob("examples/*/README.md")]
NEXT = "THE-NEXT-BLOCK"


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE
    )


def schema(kind):
    return json.loads((REPOSITORY / f"schemas/{kind}.schema.json").read_bytes())


@pytest.mark.parametrize(
    "page",
    ["guides/tutorial.md", "guides/existing-results.md", "guides/capturing.md", "guides/traces.md"],
)
def test_a_tutorials_commands_print_what_it_says(tmp_path, page):
    printed = shell("".join(blocks(page, "sh")), tmp_path)
    (promised,) = blocks(page, "text")
    assert promised.strip() in printed


@pytest.fixture
def toy_chat(monkeypatch):
    """Starts the synthetic chat server, and points `CHAT_BASE_URL` at it."""
    toy = [sys.executable, REPOSITORY / "examples/toy-chat/server.py", "--port", "0"]
    with subprocess.Popen(toy, stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("CHAT_BASE_URL", server.stdout.readline().strip())
            yield
        finally:
            server.kill()


def follow_readme(heading, folder):
    """Runs the first block of commands under a heading of the README."""
    section = (REPOSITORY / "README.md").read_text().split(f"### {heading}\n")[1]
    return shell(re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1], folder)


def write_sample(page, name, folder):
    """Writes the synthetic file that a guide's example makes, to stand for the reader's own."""
    found = re.search(rf"cat > {name} <<'END'\n(.*?)END\n", blocks(page, "sh")[0], re.DOTALL)
    (folder / name).write_text(found[1])


def test_the_readmes_first_look_runs(tmp_path):
    shell(re.search(r"`(evh init .*?)`", (REPOSITORY / "README.md").read_text())[1], tmp_path)
    assert (tmp_path / "my-evals/site/index.html").exists()


@pytest.mark.usefixtures("toy_chat")
def test_the_readmes_way_in_for_prompts(tmp_path, monkeypatch):
    for name in ("SMALL_MODEL", "LARGE_MODEL", "JUDGE_MODEL"):
        monkeypatch.setenv(name, "toy-small")
    printed = follow_readme("I have prompts to compare", tmp_path)
    assert "A trial on 3 of 60 items" in printed
    assert "Recommendation: support." in printed
    assert (tmp_path / "support/site/index.html").exists()


def test_the_readmes_way_in_for_results(tmp_path):
    write_sample("guides/existing-results.md", "results.csv", tmp_path)
    assert "Recommendation: large" in follow_readme("I have results", tmp_path)
    assert (tmp_path / "imported/site/index.html").exists()


def test_the_readmes_way_in_for_traces(tmp_path):
    write_sample("guides/traces.md", "traces.json", tmp_path)
    assert "It scores 0.0% on sorry" in follow_readme("I have production traces", tmp_path)
    assert (tmp_path / "desk/.evh/private/index.html").exists()


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    paths = [page.relative_to(REPOSITORY).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"]({path})" not in readme] == []


def test_the_glossary_has_every_term_that_the_site_explains():
    glossary = (DOCS / "reference/glossary.md").read_text().lower()
    assert [term for term in TERMS if f"\n| [{term}](" not in glossary] == []


@pytest.mark.usefixtures("toy_chat")
def test_the_prompt_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    """What a text block shows is printed by the commands before it. `…` stands for anything."""
    page = (DOCS / "guides/tutorial-prompts.md").read_text()
    found = re.findall(r"^(`{3,})(sh|text)\n(.*?)^\1$", page, re.DOTALL | re.MULTILINE)
    script = "".join(f"echo {NEXT}\n{text}" for _, kind, text in found if kind == "sh")
    for name, value in AUTHOR.items():
        monkeypatch.setenv(name, value)
    outputs = iter(shell(f"exec 2>&1\n{script}", tmp_path).split(NEXT)[1:])
    for _, kind, text in found:
        if kind == "sh":
            printed = " ".join(next(outputs).split())
        else:
            parts = (re.escape(" ".join(part.split())) for part in text.split("…"))
            assert re.search(".*?".join(parts), printed), f"{text}\nis not in\n{printed}"


def test_the_api_example_runs(tmp_path):
    (tmp_path / "example.py").write_text(blocks("api.md", "python")[0])
    assert shell("evh init && python example.py", tmp_path).endswith("keywords\n")


def test_the_command_reference_is_current():
    assert (
        shell(f"'{sys.executable}' generate_commands.py", DOCS)
        == (DOCS / "reference/commands.md").read_text()
    )


def test_every_command_reason_code_and_public_name_is_explained():
    prose = "".join(page.read_text() for page in PAGES if page.name != "commands.md")
    names = [*(f"evh {name}" for name in COMMANDS), *Reason.__members__]
    assert [name for name in names if name not in prose] == []
    assert [
        name for name in evaluation_harness.__all__ if name not in (DOCS / "api.md").read_text()
    ] == []


def test_the_schemas_are_current(project):
    project.evh("schemas")
    assert project.files("schemas") == type(project)(REPOSITORY).files("schemas")


@pytest.mark.parametrize(
    ("kind", "folder", "page"),
    [
        ("arm", "arms", "reference/arms.md"),
        ("goal", "goals", "reference/decisions.md"),
        ("policy", "policies", "guides/gating.md"),
        ("outcome-rules", "rules", "reference/labels.md"),
    ],
)
def test_the_schemas_accept_the_demos_files_and_the_manuals(kind, folder, page):
    for text in [
        blocks(page, "yaml")[0],
        *(p.read_text() for p in REPOSITORY.glob(f"data/{folder}/*")),
    ]:
        validate(yaml.safe_load(text), schema(kind))


def test_the_schemas_accept_the_short_spellings():
    rule = {"when": {"state": "closed", "votes": [1, 2]}, "exists": "team", "label": "billing"}
    validate(
        {**yaml.safe_load(blocks("reference/labels.md", "yaml")[0]), "rules": [rule]},
        schema("outcome-rules"),
    )
    validate({"system": {"http": {"url": "http://127.0.0.1/", "method": "get"}}}, schema("arm"))


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], (page.name, anchor)
