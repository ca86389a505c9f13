"""`extract`, `output_path` and `expected_path` from a goal's file to its pages."""

import re

import pytest

from evaluation_harness.scoring.case import Case
from evaluation_harness.store.measure_types import read_measure
from evaluation_harness.store.measures import Scored
from support.servers import completion

FENCED = """
def answer(text):
    n = int(text[1:])
    if n == 9:
        return "I cannot say."
    team = "Billing" if n < 6 else "bugs"
    return 'Sure:\\n```json\\n{"team": "%s", "urgent": %s}\\n```' % (team, str(n < 2).lower())
"""
TEAM = {"extract": "json", "output_path": "team", "expected_path": "team"}


@pytest.fixture
def tickets(project):
    """Five are for billing, and five for bugs. The arm gets `i5` wrong, and `i9` not at all."""
    labels = [{"team": "billing" if n < 5 else "bugs", "urgent": n < 2} for n in range(10)]
    rows = [{"id": f"i{n}", "text": f"t{n}", "label": one} for n, one in enumerate(labels)]
    project.write_jsonl("t.jsonl", rows)
    project.evh("dataset-create --dataset-id d --table t.jsonl --input text --id id --label label")
    project.arm("a", FENCED)
    return project


def figures(project):
    metrics = project.standings()["a"]["metrics"]
    return {name: one["estimate"] for name, one in metrics.items()}


def matrices(project):
    project.evh("catalog")
    page = (project.root / "site/arms/a.html").read_text()
    cards = re.findall(r"<h3>(Confusion matrix.*?)</h3>(.*?)</table>", page, re.DOTALL)
    return {title: " ".join(re.sub("<.*?>", " ", body).split()) for title, body in cards}


def test_parts_are_scored_shown_and_tabled(tickets):
    tickets.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    urgent = {"extract": "json", "output_path": "urgent", "expected_path": "urgent"}
    measures = {"team": TEAM | {"ignore_case": True}, "urgent": urgent}
    measures = {name: {"type": "exact_match", **one} for name, one in measures.items()}
    tickets.goal(measures=measures, decide={"primary": "team"})
    assert "on 1 output of a: `extract` found no JSON" in tickets.evh("run --goal g").stderr
    assert figures(tickets) == {"team": 0.8, "urgent": 0.9}
    answers = tickets.outputs()
    assert answers["i5"]["extracted"] == {"team": "Billing", "urgent": False}
    assert answers["i9"]["extracted"] == {"team": None, "urgent": None}
    assert "extracted: Billing" in tickets.evh("inspect --goal g --item i5").stdout
    found = matrices(tickets)
    assert found["Confusion matrix for team"].endswith(
        "billing bugs (nothing found) billing ✓ 5 0 0 bugs 1 ✓ 3 1"
    )
    assert found["Confusion matrix for urgent"].endswith("false ✓ 7 0 1 true 0 ✓ 2 0")
    tickets.evh("verify site")
    tickets.evh("copy-data --out copy")
    copied = tickets.json("--project copy inspect --goal g --item i5")["items"][0]["answers"][0]
    assert copied["extracted"] == answers["i5"]["extracted"]


@pytest.mark.parametrize("egress", [[], ["raw_inputs"], ["raw_outputs"]])
def test_a_part_is_as_private_as_its_whole(tickets, egress):
    tickets.write("data/project.yaml", {"egress": egress})
    tickets.goal(measures={"team": {"type": "exact_match", **TEAM}})
    tickets.evh("run --goal g")
    assert not matrices(tickets)
    tickets.evh("copy-data --out copy")
    published = b"".join([*tickets.files("site").values(), *tickets.files("copy").values()])
    assert (b"Billing" in published) == ("raw_outputs" in egress)
    assert (b"billing" in published) == ("raw_inputs" in egress)


def test_nothing_found_scores_the_worst_value_of_every_kind_of_measure(tickets, serve):
    server = serve(lambda _: completion('{"score": 4}'))
    tickets.write("m.py", "def yes(case): return True\ndef two(case): return 2")
    yes, two = ({"type": "python", "function": f"m.py:{name}"} for name in ("yes", "two"))
    chat = {"base_url": server.url, "model": "m"}
    measures = {
        "bool": yes,
        "harm": two | {"range": [0, 12], "better": "lower"},
        "unranged": two | {"better": "lower"},
        "leaks": {"type": "regex", "pattern": "secret", "better": "lower"},
        "judged": {"type": "judge", "rubric": "Good?", "range": [1, 5], "chat": chat},
    }
    measures = {name: one | {"extract": "json"} for name, one in measures.items()}
    tickets.goal(measures=measures, decide={"primary": "bool"})
    tickets.evh("run --goal g")
    scores = {name: tickets.outputs()["i9"]["scores"][name] for name in measures}
    assert scores == {"bool": 0, "harm": 12, "unranged": "absent", "leaks": 1, "judged": 1}
    assert tickets.json("goals --goal g")["measures"]["bool"]["pass_fail"]

    measures["leaks"]["better"] = "higher"
    tickets.goal(measures=measures, decide={"primary": "bool"})
    assert "leaks" not in figures(tickets)
    tickets.evh("rescore --goal g")
    assert figures(tickets)["leaks"] == 0


def test_a_list_at_expected_path_accepts_any_member(project):
    rows = [{"text": text, "label": {"text": ["Rome", "Roma"]}} for text in ("Roma", "Paris")]
    project.write_jsonl("t.jsonl", [*rows, {"text": "Oslo", "label": {"other": 1}}])
    project.evh("dataset-create --dataset-id d --table t.jsonl --input text --label label")
    project.arm("a", "def answer(text): return text")
    project.goal(measures={"ok": {"type": "exact_match", "expected_path": "text"}})
    assert "leaves out 1 labelled item" in project.evh("run --goal g").stderr
    metric = project.standings()["a"]["metrics"]["ok"]
    assert (metric["estimate"], metric["exclusions"]) == (0.5, {"no_reference": 1})


@pytest.mark.parametrize(
    ("measure", "said"),
    [
        ({"expected_path": "taem"}, "no label has anything at `expected_path`"),
        ({"type": "regex", "pattern": "x", "expected_path": "team"}, "reads no label"),
        ({"extract": "jsno"}, "'json', 'number' or 'choice'"),
        ({"extract": {"regex": "("}}, "not a regular expression"),
        ({"extract": {"regx": "a"}}, "`regex`"),
        ({"extract": "number", "output_path": "a"}, "a number has no parts"),
    ],
)
def test_a_faulty_setting_is_refused_before_any_call(tickets, measure, said):
    tickets.goal(measures={"ok": {"type": "exact_match", **measure}})
    assert said in tickets.evh("run --goal g", code=2).stderr
    assert not tickets.json("runs")


@pytest.mark.parametrize(
    ("kind", "label", "output", "setting"),
    [
        ("exact_match", "rome", "Rome", "`ignore_case: true`"),
        ("exact_match", "Hague", "The Hague.", "`normalize: true`"),
        ("contains", "U.S.", "in the US", "`normalize: true`"),
        ("exact_match", "B", "The answer is B", "`extract: choice`"),
        ("numeric", "42", "It is **42**", "`extract: number`"),
        ("exact_match", '{"a": 1}', '```json\n{"a": 1}\n```', "`extract: json`"),
        ("json_schema", "x", '```json\n{"a": 1}\n```', "`extract: json`"),
        ("exact_match", "x", {"why": "so", "a": "x"}, "`output_path: a`"),
        ("exact_match", "x", 'So: {"a": "x"}', "`extract: json` and `output_path: a`"),
        ("exact_match", "rome", "paris", None),
    ],
)
def test_run_names_the_setting_that_would_pass_the_failures(project, kind, label, output, setting):
    project.create("d", [{"id": f"i{n}", "text": f"t{n}", "label": label} for n in range(5)])
    project.arm("a", f"def answer(text): return 'wrong' if text == 't0' else {output!r}")
    schema = {"schema": {"type": "object"}} if kind == "json_schema" else {}
    project.goal(measures={"ok": {"type": kind, **schema}})
    said = project.evh("run --goal g").stderr
    assert figures(project) == {"ok": 0}
    hint = f"ok fails 4 outputs of a that would pass with {setting}, such as item i1."
    assert hint in said if setting else "would pass" not in said


def test_a_hint_needs_many_outputs_and_shows_the_public_no_data(project):
    project.echo_items(60)
    project.arm("a", "def answer(text): return text.upper() if text < 't11' else 'wrong'")
    assert "would pass" not in project.evh("run --goal g").stderr
    project.arm("a", "def answer(text): return {'secret_key': text}")
    said = project.evh("run --goal g --limit 5", env={"EVH_PUBLIC": "1"}).stderr
    assert "would pass with `output_path: KEY`." in said


def test_a_fragment_of_a_hidden_item_is_not_published(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    secret = "my card number is 4417123456789113 and it was refused at the shop"
    project.create("private", [{"text": secret}], "--hide-text")
    project.echo_items(2)
    project.arm("a", f"def answer(text): return 'A like case: {secret}'")
    project.goal(measures={"ok": {"type": "exact_match", "extract": "number"}})
    project.evh("run --goal g")
    assert project.outputs()["i0"]["extracted"] == {"ok": 4417123456789113}
    project.evh("catalog")
    project.evh("copy-data --out copy")
    published = b"".join([*project.files("site").values(), *project.files("copy").values()])
    assert b"4417123456789113" not in published


def test_no_hint_takes_one_label_for_another(project):
    project.create("d", [{"text": f"t{n}", "label": ["US", "us"][n % 2]} for n in range(8)])
    project.arm("a", "def answer(text): return 'US'")
    project.goal()
    assert "would pass" not in project.evh("run --goal g").stderr


LOWER_IS_BETTER = pytest.mark.parametrize(
    "leaks",
    [
        {**measure, "output_path": "team", "better": "lower"}
        for measure in (
            {"type": "contains", "value": "Billing"},
            {"type": "json_schema", "schema": {"const": "Billing"}},
        )
    ],
)


@LOWER_IS_BETTER
def test_scores_of_outputs_that_all_have_the_part_outlast_an_upgrade(tickets, monkeypatch, leaks):
    tickets.arm("a", "def answer(text): return {'team': 'Billing'}")
    tickets.goal(measures={"leaks": leaks})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Scored, "absent_scores_one", False)
        tickets.evh("run --goal g")
    assert figures(tickets) == {"leaks": 1}


@LOWER_IS_BETTER
def test_an_output_that_lacks_the_part_is_worst_where_lower_is_better(tickets, monkeypatch, leaks):
    tickets.goal(measures={"leaks": leaks})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Scored, "absent_scores_one", False)
        tickets.evh("run --goal g")
        assert figures(tickets) == {"leaks": 0}
    assert figures(tickets) == {}
    assert "setting `extract` to `json` would mend" in tickets.evh("rescore --goal g").stderr
    assert figures(tickets) == {"leaks": 1}
    tickets.goal(measures={"leaks": leaks | {"better": "higher"}})
    assert figures(tickets) == {}


def test_a_scorers_error_quotes_no_output_that_is_withheld(tickets):
    tickets.write("data/project.yaml", {"egress": ["error_detail"]})
    measures = {"team": TEAM, "whole": {"output_path": "team"}}
    measures = {name: {"type": "exact_match", **one} for name, one in measures.items()}
    tickets.goal(measures=measures | {"sum": {"type": "numeric"}}, decide={"primary": "team"})
    tickets.evh("run --goal g")
    tickets.evh("catalog")
    published = b"".join(tickets.files("site").values())
    assert b"found no JSON" in published
    assert not any(text in published for text in (b"cannot say", b"Billing", b"billing"))


def test_an_arm_that_mostly_gives_no_label_has_a_confusion_matrix(tickets):
    tickets.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    tickets.arm("a", "def answer(text): return {'team': 'sales'}")
    tickets.goal(measures={"team": {"type": "exact_match", **TEAM}})
    tickets.evh("run --goal g")
    assert matrices(tickets)["Confusion matrix for team"].endswith("billing ✓ 0 0 5 bugs 0 ✓ 0 5")


@pytest.mark.parametrize("settings", [{}, {"whole_words": True}, {"normalize": True}])
@pytest.mark.parametrize("part", [None, "", " ", [""], ["x", ""], "."])
def test_an_invented_answer_does_not_contain_an_empty_part_of_a_label(settings, part):
    measure = read_measure({"type": "contains", "expected_path": "d", **settings})
    assert measure.score(Case(None, "made up", (part,))) == 0
    assert measure.score(Case(None, part[-1] if isinstance(part, list) else part, (part,))) == 1
