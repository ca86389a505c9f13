"""No word of a hidden dataset reaches any public surface, and the shown twin's words do."""

import json
import re
import shutil

import pytest
import yaml

from evaluation_harness.store.content import read_entries
from evaluation_harness.views.privacy import wall
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.views.privacy.hiding import Hiding
from evaluation_harness.views.privacy.reasons import ReasonRules
from evaluation_harness.views.privacy.text import Shown
from evaluation_harness.views.privacy.transcripts import TranscriptRules
from support.data_project import DataProject
from support.surfaces import (
    PUBLIC,
    PUBLIC_COMMANDS,
    folder_bytes,
    through_api,
    through_command,
    through_mcp,
    through_preview,
)
from support.twins import (
    CATEGORIES,
    IN_TRANSCRIPTS,
    NEVER,
    TRANSCRIPT_NEEDS,
    build_twins,
    markers,
    markers_in,
    places_published,
)

SIDES = ("shown", "hidden")
DATASETS = (*SIDES, "shown_v2", "hidden_v2", "hidden_test", "mixed")
GOALS = (*SIDES, "mixed")
ONE_ITEM = {"shown": "zqshownitemid-1", "hidden": "zqhiddenitemid-1", "mixed": "plain"}
LOOKS = (
    "",
    "--disagree",
    "--failed",
    "--inconsistent",
    "--by tier",
    "--by owner",
    "--by topic",
    "--where tier:x",
)

# What to type for each public command. A new one fails `everything_public` until it is here.
TYPED = {
    "captures": [""],
    "datasets": [""],
    "labels": [""],
    "label-agreement": [f"--dataset-id {side} --labels people rules" for side in SIDES],
    "runs": [""],
    "validate": [""],
    "dataset-items": [f"--dataset-id {name}" for name in DATASETS],
    "goals": ["", *(f"--goal {goal}" for goal in GOALS)],
    "compare": [f"{side}-arm {side}-import --goal {side}" for side in SIDES],
    "gate": [f"{side} --arm {side}-arm" for side in SIDES],
    "diff": [f"--goal {goal} --limit 99" for goal in GOALS],
    "history": [f"--goal {goal}" for goal in GOALS],
    "inspect": [
        *(f"--goal {goal} {look}" for goal in GOALS for look in LOOKS),
        *(f"--goal {goal} --item {item}" for goal, item in ONE_ITEM.items()),
    ],
    "catalog": [""],
    "verify": ["site"],
    "copy-data": ["--out copy"],
}
QUESTIONS = [
    *({"dataset_id": name} for name in DATASETS),
    *({"goal": goal} for goal in GOALS),
    *({"goal": goal, "item": item} for goal, item in ONE_ITEM.items()),
    *({"goal": side, "a": f"{side}-arm", "b": f"{side}-import"} for side in SIDES),
    *({"policy": side, "arm": f"{side}-arm"} for side in SIDES),
]


def everything_public(project, *, with_servers=False):
    """What each public surface gives, by its command's name."""
    found = {name: through_command(project, name, TYPED[name]) for name in PUBLIC_COMMANDS}
    if with_servers:
        found["mcp"] = through_mcp(project, QUESTIONS)
        found["catalog-serve"] = through_preview(project)
    return found


def leaks(project, surfaces):
    entries = read_entries(project.project, project.dataset("hidden"))
    traces = [str(project.root), *(entry["sha256"][7:23] for entry in entries)]
    return {
        (surface, word)
        for surface, data in surfaces.items()
        for word in [*markers_in(data), *(trace for trace in traces if trace.encode() in data)]
        if not word.startswith("zqshown") or word in markers("shown", *NEVER)
    }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = DataProject.create_in(tmp_path_factory.mktemp("twins"))
    build_twins(project)
    return project


@pytest.fixture
def twins(built, tmp_path):
    return DataProject(shutil.copytree(built.root, tmp_path / "twins"))


def test_the_shown_markers_appear_and_the_hidden_ones_do_not(twins):
    surfaces = everything_public(twins, with_servers=True)
    surfaces["python"] = through_api(twins, QUESTIONS)
    assert leaks(twins, surfaces) == set()
    allowed = markers("shown", *places_published(CATEGORIES))
    for whole in ("catalog", "catalog-serve", "copy-data"):
        assert markers_in(surfaces[whole]) == allowed, whole
    site = twins.files("site")
    parts = {
        "inspect": surfaces["inspect"],
        "mcp": surfaces["mcp"],
        "python": surfaces["python"],
        "terminal": twins.evh("inspect --goal shown --item zqshownitemid-6").stdout.encode(),
        "api": b"".join(data for path, data in site.items() if "api/" in path),
        "explorer": b"".join(data for path, data in site.items() if path.endswith(".js")),
    }
    answers = ["input", "output", "rationale", "scorereason", "system", *IN_TRANSCRIPTS]
    for name, data in parts.items():
        expected = markers("shown", *answers, *["armerror"] * (name != "terminal"))
        assert markers_in(data) >= expected, name
    assert markers_in(parts["explorer"]) >= markers("shown", "earlieroutput", "earlierturn")
    assert "zqshownearlieroutput" not in markers_in(parts["api"])


@pytest.mark.parametrize("category", [None, *CATEGORIES])
def test_a_category_publishes_its_own_text_and_no_others(twins, category):
    twins.write("data/project.yaml", {"egress": [category] if category else []})
    found = markers_in(b"".join(everything_public(twins).values()))
    # An output can be a label, and an error can quote its input.
    quoted = {"raw_outputs": ["label"], "error_detail": ["input"]}.get(category, [])
    assert found == markers("shown", *places_published([category] if category else []), *quoted)


def test_a_reason_about_calls_is_withheld_with_the_labels_and_transcripts_that_it_names(twins):
    def reason(egress):
        twins.write("data/project.yaml", {"egress": egress})
        said = twins.json("inspect --goal shown --arm shown-arm --item zqshownitemid-1", env=PUBLIC)
        return markers_in(json.dumps(said["items"][0]["answers"][0]["rationales"]).encode())

    named = markers("shown", "label", "toolname")
    needs = ["judge_rationales", *TRANSCRIPT_NEEDS]
    assert reason(needs) >= named
    for without in needs:
        assert not named & reason([one for one in CATEGORIES if one != without])


@pytest.mark.parametrize("without", ["artifacts", "system_config", "span_names"])
def test_a_transcript_publishes_nothing_of_a_category_that_is_not_listed(twins, without):
    egress = [category for category in CATEGORIES if category != without]
    twins.write("data/project.yaml", {"egress": egress})
    found = markers_in(b"".join(everything_public(twins).values()))
    assert found == markers("shown", *places_published(egress))


@pytest.mark.parametrize(
    ("form", "env"), [("", PUBLIC), ("--json", PUBLIC), ("--markdown", PUBLIC), ("--markdown", {})]
)
def test_a_diff_gives_the_hidden_twins_counts_and_none_of_its_text(twins, form, env):
    def said(side):
        run = twins.evh(f"diff --goal {side} --limit 99 {form}", env=env)
        return run.stdout + run.stderr

    shown, hidden = map(said, SIDES)
    assert leaks(twins, {"diff": (shown + hidden).encode()}) == set()
    places = ["earlierprompt", "param", "earlierpromptfile", "promptfile", "itemid", "input"]
    places += ["earlieroutput", "output"]
    assert markers_in(shown.encode()) >= markers("shown", *places)
    if form == "--json":
        counts = [
            (arm["n_broken"], arm["n_fixed"], len(arm["broken"] + arm["fixed"]))
            for text in (shown, hidden)
            for arm in json.loads(text)["arms"]
            if arm["arm"].endswith("-arm")
        ]
        assert counts == [(2, 5, 7), (2, 5, 0)]
    else:
        assert all(words in hidden for words in ("2 broken", "5 fixed", "withheld"))

    twins.write("data/project.yaml", {"egress": []})
    assert markers_in(said("shown").encode()) == markers("shown", "itemid")


def test_distributions_count_the_shown_twins_text_and_none_of_the_hidden_twins(twins):
    twins.evh("catalog")
    site = twins.files("site")

    def titles(path):
        return set(re.findall(r'distribution">\s*<h\d>([^<]*)', site[f"site/{path}.html"].decode()))

    of_text = {"Input length", "Gold labels", "Field: topic"}
    assert titles("datasets/shown") == {*of_text, "Field: tier"}
    assert titles("datasets/hidden") == titles("datasets/hidden_test") == {"Field: tier"}
    assert "Output length" in titles("arms/shown-arm") - titles("arms/hidden-arm")
    profile = json.loads(site["site/api/datasets/hidden.json"])["profile"]
    assert profile.keys() == {"dataset", "fields", "n_hidden", "field_distributions", "withheld"}
    for found in json.loads(site["site/api/arms/hidden-arm.json"])["distributions"]:
        assert found["withheld"] == {"output_length": "raw_outputs"}


def test_confusions_name_only_what_may_be_shown(twins):
    shown, hidden = (twins.json(f"goals --goal {side}", env=PUBLIC) for side in SIDES)
    named = markers("shown", "label", "output")
    assert markers_in(json.dumps(shown["confusions"]).encode()) == named
    assert ("confusions" in hidden, hidden["withheld"]) == (False, {"confusions": "raw_inputs"})
    assert "zqhiddenoutput" in twins.evh("goals --goal hidden").stdout
    twins.evh("catalog")
    pages = {side: (twins.root / f"site/goals/{side}.html").read_bytes() for side in SIDES}
    assert markers_in(pages["shown"]) >= named
    assert not markers_in(pages["hidden"])


def test_a_trial_withholds_the_reasons_that_the_site_does(twins):
    said = twins.evh("run --goal shown --arm shown-arm --limit 8", env=PUBLIC).stdout.encode()
    assert "zqshownartifactreason" in markers_in(said)
    assert leaks(twins, {"trial": said}) == set()


def test_a_pinned_run_shows_no_more_than_the_latest(twins):
    said = "".join(
        twins.evh(
            f"inspect --goal {goal} --arm {run['arm']}@{run['run']} --json", code=None, env=PUBLIC
        ).stdout
        for run in twins.json("runs")
        for goal in GOALS
    ).encode()
    assert "zqshownoutput" in markers_in(said)
    assert leaks(twins, {"inspect": said}) == set()


def test_a_run_in_full_shows_only_the_shown_twins_settings(twins):
    said = "".join(
        twins.evh(f"runs --run {run['run']} {form}", env=PUBLIC).stdout
        for run in twins.json("runs")
        for form in ("", "--json")
    ).encode()
    assert markers_in(said) >= markers("shown", "param", "chatprompt", "promptfile")
    assert leaks(twins, {"runs": said}) == set()


def test_the_owner_sees_the_hidden_twin_only_in_a_private_build(twins):
    twins.evh("catalog --private")
    private = folder_bytes(twins, ".evh/private")
    assert markers_in(private) >= markers("hidden", "input", "output", "rationale", "privatefield")
    assert markers_in(private) >= markers("hidden", *IN_TRANSCRIPTS, "system", "span")
    assert b"Private build" in private
    assert not (twins.root / "site").exists()
    assert ".evh" in twins.refused("catalog --private --out site")
    assert "EVH_PUBLIC" in twins.refused("catalog --private", env=PUBLIC)


MUTATIONS = {
    "no dataset is hidden": (Hiding, "_hides_dataset", lambda self, name: False),
    "equal items are not followed": (
        Hiding,
        "_hidden_items",
        lambda self, name: [self.hides_dataset(name)] * self._datasets[name].n_items,
    ),
    "captures are not followed": (Hiding, "hidden_captures", lambda self: set()),
    "all settings and reasons are shown": (
        Guard,
        "text",
        lambda self, category, read, *_: Shown(read()),
    ),
    "every item is named": (
        Guard,
        "_named",
        lambda self, name: list(range(self.dataset(name).n_items)),
    ),
    "every run's rows are named": (Guard, "_named_in", lambda self, run: list(range(run.n_items))),
    "every field is public": (Guard, "_against_field", lambda self, name, field: None),
    "a judge's reasons quote anything": (
        ReasonRules,
        "_against_quoting",
        lambda self, measure, run: None,
    ),
    "transcripts pass the wall": (TranscriptRules, "published", lambda self, given, _: given),
    "the wall reads no escapes": (wall, "readings_of", lambda text: [text]),
}


@pytest.mark.parametrize("name", MUTATIONS)
def test_each_mutation_of_the_guard_is_caught(twins, monkeypatch, name):
    monkeypatch.setattr(*MUTATIONS[name])
    # One leak is enough, and a copy holds the most text for the least work.
    names = sorted(PUBLIC_COMMANDS, key=lambda name: name != "copy-data")
    surfaces = ({name: through_command(twins, name, TYPED[name])} for name in names)
    assert any(leaks(twins, surface) for surface in surfaces)


def test_a_macro_f1_names_only_classes_that_may_be_shown(twins):
    for goal in GOALS:
        path = twins.root / f"data/goals/{goal}.yaml"
        written = yaml.safe_load(path.read_text())
        twins.write(path, written | {"measures": {"ok": {"type": "macro_f1"}}})
        twins.evh(f"rescore --goal {goal}")
    surfaces = everything_public(twins, with_servers=True)
    assert leaks(twins, surfaces) == set()
    assert "zqshownlabel" in markers_in(surfaces["goals"])
    twins.evh("verify site")
    # Beside the outputs, the numbers of the silver classes would be the silver labels.
    own, public = (twins.json("goals --goal shown", env=env)["beside"][0] for env in ({}, PUBLIC))
    assert own["leader"]
    assert (public["arms"], "scores are withheld" in public["caveat"]) == ([], True)
    for category in ("raw_inputs", "raw_outputs"):
        twins.write("data/project.yaml", {"egress": [category]})
        assert "zqshownlabel" not in twins.evh("goals --json", env=PUBLIC).stdout
