"""The marker test for traces, servers, logs and races, for every option, and for a job's log."""

import shutil

import pytest

from evaluation_harness.cli.table import COMMANDS
from support.surfaces import (
    PUBLIC_COMMANDS,
    SERVERS,
    options_of,
    through_api,
    through_command,
    through_mcp,
)
from support.twins import CATEGORIES, markers, markers_in
from support.working_twins import (
    LOGS,
    N_ITEMS,
    SIDES,
    PublicJob,
    build_working_twins,
    item_id,
    places_published,
)

GOALS = [f"{side}{end}" for side in SIDES for end in ("", "_race", *(f"_{one}" for one in LOGS))]


def for_both(*lines):
    """Each line once for each twin, whose name takes the place of `SIDE`."""
    return [line.replace("SIDE", side) for side in SIDES for line in lines]


TYPED = {
    "captures": [""],
    "datasets": ["", "--tag from=traces"],
    "labels": ["", *for_both("--dataset-id SIDE")],
    "label-agreement": for_both(
        "--dataset-id SIDE --labels people s",
        "--dataset-id SIDE --labels one two --outputs",
        "--dataset-id SIDE --labels one two --out conflicts.csv",
    ),
    "runs": ["", *for_both("--dataset-id SIDE --arm SIDE-*")],
    "validate": [""],
    "dataset-items": [
        "--dataset-id left",
        *for_both("--dataset-id SIDE_groups", "--dataset-id SIDE --where session_id:x"),
    ],
    "goals": ["", *(f"--goal {goal}" for goal in GOALS)],
    "compare": for_both("SIDE-poor SIDE-poor@main --goal SIDE"),
    "gate": for_both("SIDE --arm SIDE-* --baseline @main --if-changed"),
    "diff": for_both("--goal SIDE --against main --arm SIDE-*"),
    "history": for_both("--goal SIDE --arm SIDE-*"),
    "inspect": [
        *(f"--goal {goal}" for goal in GOALS),
        *for_both(
            "--goal SIDE --reference-id silver/s",
            "--goal SIDE --arm SIDE-poor@main",
            "--goal SIDE_groups --dataset-id SIDE_groups",
            "--goal SIDE_groups --dataset-id SIDE_groups --by session_id",
        ),
        f"--goal shown --item {item_id('shown', 1)}",
        "--goal shown_inspect --item zqshownitemid",
    ],
    "catalog": ["--out site --base-url https://example.org/site/"],
    "verify": ["site"],
    "copy-data": ["--out copy"],
}
QUESTIONS = [
    {"dataset_id": "left"},
    *({"goal": goal} for goal in GOALS),
    *({"goal": side, "against": "main", "reference_id": "silver/s"} for side in SIDES),
    *({"goal": side, "a": f"{side}-poor", "b": f"{side}-poor@main"} for side in SIDES),
    *({"policy": side, "arm": f"{side}-poor", "baseline": "@main"} for side in SIDES),
    {"goal": "shown", "item": item_id("shown", 1)},
    {"goal": "shown_inspect", "item": "zqshownitemid"},
]
NOT_TYPED = {
    # test_markers.py types these.
    *("--run", "--private", "--disagree", "--inconsistent", "--failed", "--where"),
    # Every line is typed in each format.
    *("--json", "--markdown"),
    # These only cut an answer short.
    *("--limit", "--offset", "--max-bytes"),
    # These shape the file of `label-agreement --out`, which is refused.
    *("--with-expected", "--choices", "--instructions", "--force"),
}
READ_NO_TEXT = {"init", "schemas"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = PublicJob.create_in(tmp_path_factory.mktemp("twins"), egress=list(CATEGORIES))
    build_working_twins(project)
    return project


@pytest.fixture
def twins(built, tmp_path):
    return PublicJob(shutil.copytree(built.root, tmp_path / "twins"))


def allowed(egress):
    return markers("shown", "itemid", *places_published(egress))


def leaks(surfaces, egress):
    hidden_ids = [item_id("hidden", n) for n in range(N_ITEMS)]
    return {
        (surface, word)
        for surface, data in surfaces.items()
        for word in [*markers_in(data), *(one for one in hidden_ids if one.encode() in data)]
        if word not in allowed(egress)
    }


def test_every_command_is_searched(built):
    assert sorted([*TYPED, *SERVERS, *built.log, *READ_NO_TEXT]) == sorted(COMMANDS)


@pytest.mark.parametrize("name", PUBLIC_COMMANDS)
def test_every_option_of_a_public_command_is_searched(name):
    options = {option for option in options_of(name) if option.startswith("--")}
    typed = {word for line in TYPED[name] for word in line.split()}
    assert options - typed - NOT_TYPED == set()


def test_a_public_jobs_log_holds_only_what_the_site_may(built):
    log = {name: said.encode() for name, said in built.log.items()}
    assert leaks(log, CATEGORIES) == set()
    assert markers_in(log["run"]) >= markers("shown", "input", "chatreply", "rationale")


def test_the_shown_markers_appear_and_the_hidden_ones_do_not(twins):
    surfaces = {name: through_command(twins, name, TYPED[name]) for name in PUBLIC_COMMANDS}
    surfaces["mcp"] = through_mcp(twins, QUESTIONS)
    surfaces["python"] = through_api(twins, QUESTIONS)
    assert leaks(surfaces, CATEGORIES) == set()
    for whole in ("catalog", "copy-data"):
        assert markers_in(surfaces[whole]) == allowed(CATEGORIES), whole
    assert "zqshownwrong" in markers_in(surfaces["diff"])
    for name in ("inspect", "mcp", "python"):
        assert markers_in(surfaces[name]) >= markers("shown", "extracted", "span", "logturn"), name


@pytest.mark.parametrize("category", [None, *CATEGORIES])
def test_a_category_publishes_its_own_text_and_no_others(twins, category):
    egress = [category] if category else []
    twins.write("data/project.yaml", {"egress": egress})
    # A site can be built from a copy, so the copy holds all its text, and it is quicker to make.
    names = ["copy-data"] if category else PUBLIC_COMMANDS
    found = b"".join(through_command(twins, name, TYPED[name]) for name in names)
    assert markers_in(found) == allowed(egress)
