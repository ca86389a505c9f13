"""An arm's distributions, and the words for its runs."""

import json
import re

import pytest

from support.page_words import words
from support.racers import N, enter

ARM = """
    from evaluation_harness import Result

    def answer(text):
        n = int(text[1:])
        if n < 4:
            raise ValueError("broke")
        return Result(text if n % 2 else "x" * n, cost_usd=None if n < 10 else 0.002, tokens_in=n)
"""


def run(project, flags="", egress=("raw_inputs", "raw_outputs")):
    project.write("data/project.yaml", {"egress": list(egress)})
    project.echo_items(40, flags)
    project.goal(measures={"ok": {"type": "exact_match", "label": "Right answers"}})
    project.arm("a", ARM)
    project.evh("run --goal g")
    project.evh("catalog")
    return json.loads((project.root / "site/api/arms/a.json").read_text())["distributions"][0]


def test_an_arms_answers_are_drawn_and_the_unknown_are_named(project):
    found, said = run(project), words(project, "arms/a.html")
    assert [(one["low"], one["n"]) for one in found["scores"]["ok"]["bins"]] == [(0, 18), (1, 18)]
    cost = found["usage"]["cost_usd"]
    assert (cost["least"], cost["n_known"]) == (0.002, 30)
    assert cost["unknown"] == {"unknown": 6, "call failed": 4}
    assert list(found["usage"]) == ["latency_ms", "cost_usd", "tokens_in"]
    assert (found["output_length"]["most"], found["output_length"]["unknown"]) == (
        38,
        {"call failed": 4},
    )
    for part in (
        "Right answers 36 answers",
        "✓ pass 18 50.0%",
        "30 answers: all $0.00200",
        "Input tokens",
    ):
        assert part in said
    assert "Not drawn: 6 answers (unknown) and 4 answers (call failed)." in said


@pytest.mark.parametrize(
    "settings", [{"flags": "--hide-text"}, {"egress": ["raw_inputs"]}], ids=["hidden", "not listed"]
)
def test_the_length_of_outputs_that_are_withheld_is_withheld(project, settings):
    found = run(project, **settings)
    assert (found["withheld"], found["scores"]["ok"]["n_known"]) == (
        {"output_length": "raw_outputs"},
        36,
    )
    assert "Output length" not in words(project, "arms/a.html")


def test_hidden_items_add_only_their_number_to_the_lengths(project):
    project.create("secret", [{"id": "s", "text": "t38"}], "--hide-text")
    lengths = run(project)["output_length"]
    assert (lengths["most"], lengths["unknown"]) == (36, {"call failed": 4, "hidden": 1})


def test_no_page_shows_a_runs_codes(project):
    project.echo_items(10)
    project.arm(
        "a", "from evaluation_harness import Result\ndef answer(t): return Result(t, cost_usd=1)"
    )
    project.evh("run --goal g --max-cost 3 --concurrency 1", code=None)
    assert project.json("runs")[0]["completeness"] == "PARTIAL"
    project.evh("run --goal g")
    project.evh("catalog")
    for path in (name[5:] for name in project.files("site") if name.endswith(".html")):
        assert not re.search(
            "PARTIAL|COMPLETE|DECIDED|CANCELLED|RUN_ERROR", words(project, path)
        ), path
    assert "Stopped before the end incomplete" in words(project, "runs.html")


def test_cut_lists_of_slices_and_confusions_are_counted(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    rows = [
        {"id": k, "text": f"c{(k + 1) % 20}", "label": f"c{k % 20}"}
        | dict.fromkeys("pqrsu", k % 10)
        for k in range(100)
    ]
    project.create("d", rows, " ".join(f"--public-field {name}" for name in "pqrsu"))
    project.arm("a", "def answer(text): return text")
    project.goal()
    project.evh("run --goal g")
    project.evh("catalog")
    said = words(project, "arms/a.html")
    assert "Not listed: 5 rarer confusions." in said
    assert "The first 40 of 50 slices." in said


def test_an_arm_that_a_race_stopped_is_never_shown_as_whole(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    rows = [{"id": f"i{k}", "text": f"t{k}", "label": f"t{k}", "team": k % 2} for k in range(N)]
    project.create("d", rows, "--public-field team")
    project.goal()
    for name, rate in {"best": 1.0, "poor": 0.0}.items():
        enter(project, name, rate)
    project.evh("run --goal g --race")
    project.evh("catalog")
    poor = project.standings()["poor"]
    n, said = poor["stopped_after"], words(project, "arms/poor.html")
    assert f"It answered {n} of {N} items" in said
    assert said.count(f"Not drawn: {N - n} answers (not reached).") == 4
    assert "It has no slices" in said
    for path in ("arms/poor.html", "runs.html", f"runs/{poor['run']}.html"):
        said = words(project, path)
        assert all(part in said for part in ("Stopped by a race", "incomplete", f"{n} of {N}"))
    project.evh("run --goal g --arm poor")
    assert project.standings()["poor"]["stopped_after"] is None


def test_an_item_that_a_race_never_reached_is_no_confusion(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    project.create(
        "d", [{"id": k, "text": f"{'ab'[k % 2]}{k}", "label": "ab"[k % 2]} for k in range(N)]
    )
    project.goal()
    project.arm("best", "def answer(text): return text[0]")
    project.arm("poor", "def answer(text): return 'ab'[text[0] == 'a']")
    project.evh("run --goal g --race")
    project.evh("catalog")
    matrix = re.search(r"Output → a b a ✓ 0 (\d+) b (\d+) ✓ 0", words(project, "arms/poor.html"))
    assert int(matrix[1]) + int(matrix[2]) == project.standings()["poor"]["stopped_after"]
