"""Every public log goes from `import-run` to a verified catalog, with its own figures."""

import json
from statistics import fmean

import pytest

from support.tool_logs import IMPORT, import_with_goal, imported, stored_rows

FOLDERS = ["logs-inspect*", "logs-lm-eval*", "logs-promptfoo*"]
MINI = "openai/gpt-4o-mini"
GEMMA = ["gemma3_12b_u2"]
EXTRACTED = "exact_match.custom-extract"
# A pattern for one file: its arms, a measure, the figure of each arm, and the number of items.
FIGURES = {
    "logs-inspect/*mj7khq*.eval": ([MINI], "match", 0.8, 10),
    "logs-inspect/*_popularity.json": ([MINI], "match", 2 / 3, 3),
    "logs-inspect/log_formats.eval": (["ollama/llama3.1"], "match", 0, 1),
    "logs-inspect/log_formats.json": (["ollama/llama3.1"], "match", 0, 1),
    "logs-inspect/log_streaming.eval": (
        ["azureai/Meta-Llama-3-1-405B-Instruct-jqf"],
        "match",
        0.75,
        2,
    ),
    "logs-inspect/mmlu*.eval": (["openai/gpt-4o"], "choice", 0, 1),
    "logs-inspect-arc/*qwen.json": (["ollama/qwen2.5:0.5b"], "choice", 1 / 3, 3),
    "logs-inspect-arc/*sonnet.json": (["anthropic/claude-sonnet-4-0"], "choice", 1, 5),
    "logs-inspect-arc/*pubmedqa*.json": (["openai/azure/gpt-4o-mini"], "choice", 1, 2),
    "logs-inspect-scout/*popularity*.eval": ([MINI], "match", 0.63, 100),
    "logs-inspect-scout/*theory-of-mind*.eval": ([MINI], "model_graded_fact", 0.83, 100),
    "logs-inspect-scout/*websearch*.eval": (["anthropic/claude-sonnet-4-5"], "match", 1, 1),
    "logs-lm-eval/samples_*": (
        ["RylanSchaeffer/mem_Qwen3-93M_minerva_math_rep_0_sbst_1.0000_epch_1_ot_1"],
        "exact_match",
        0,
        10,
    ),
    "logs-lm-eval-tasks/samples_gsm8k*": (["gemma3:12b-u1"], "exact_match.strict-match", 1 / 3, 3),
    "logs-lm-eval-tasks/samples_*chemistry*": (GEMMA, EXTRACTED, 1 / 3, 3),
    "logs-lm-eval-tasks/samples_*health*": (GEMMA, EXTRACTED, 1 / 3, 3),
    "logs-lm-eval-tasks/samples_*psychology*": (GEMMA, EXTRACTED, 1 / 3, 3),
    "logs-promptfoo/output.json": ([f"openai:gpt-4o-mini/prompt-{n}" for n in "01"], "pass", 1, 4),
    "logs-promptfoo-repeat/repeat.json": (["echo/prompt-0"], "pass", 1, 5),
    "logs-promptfoo-repeat/cached.json": (
        [f"openai:chat:gpt-4o{size}/prompt-{n}" for size in ("", "-mini") for n in "01"],
        "pass",
        1,
        2,
    ),
}
# Their authors kept three samples of a hundred, so the headline can only be quoted.
HEADLINES_OF_MORE_SAMPLES = {"gsm8k": 0.75, "chemistry": 0.13, "health": 0.46, "psychology": 0.56}
WITHOUT_RESULTS = {
    "logs-inspect/*dPiJ*.eval": "no scores\nScore it with `inspect score",
    "logs-inspect/*no-samples.json": "no samples",
    "logs-lm-eval/results_*": "summary, which has no samples",
    "logs-lm-eval-tasks/results_2025-09*": "summary, which has no samples",
    "logs-lm-eval-tasks/results_2025-10*": "summary, which has no samples",
}


def test_no_log_is_forgotten(shared_data):
    files = [path for folder in FOLDERS for path in shared_data.glob(f"{folder}/*")]
    covered = [path for name in [*FIGURES, *WITHOUT_RESULTS] for path in shared_data.glob(name)]
    assert sorted(covered) == sorted(path for path in files if path.name != "LICENSE")


@pytest.mark.parametrize("pattern", FIGURES)
def test_a_log_reaches_a_verified_catalog_with_its_figures(project, shared_data, pattern):
    (path,), (arms, measure, figure, n_items) = shared_data.glob(pattern), FIGURES[pattern]
    warnings, standings = import_with_goal(project, path), project.standings()
    assert sorted(standings) == sorted(arms)
    for arm in arms:
        metric = standings[arm]["metrics"][measure]
        assert metric["estimate"] == pytest.approx(figure)
        assert (metric["n_total"], metric["n_observed"]) == (n_items, n_items)
        assert all(row["output"] for row in stored_rows(project, arm))
    quoted = [stated for task, stated in HEADLINES_OF_MORE_SAMPLES.items() if task in path.name]
    assert warnings.count("the log states") == len(quoted)
    assert all(f"the log states {stated} " in warnings for stated in quoted)
    project.evh("validate")
    project.evh("catalog")
    published = json.loads((project.root / "site/api/goals/g.json").read_text())["arms"]
    figures = {arm["arm"]: arm["metrics"][measure]["estimate"] for arm in published}
    assert figures == pytest.approx(dict.fromkeys(arms, figure))
    if project.json("runs")[0]["completeness"] == "COMPLETE":
        assert f"{figure:.1%}" in (project.root / "site/goals/g.html").read_text()
    project.evh("verify site")
    assert "Imported 0 runs" in project.evh(IMPORT, path).stdout


@pytest.mark.parametrize("pattern", WITHOUT_RESULTS)
def test_a_log_with_nothing_to_import_says_so(project, shared_data, pattern):
    assert WITHOUT_RESULTS[pattern] in project.refused(IMPORT, *shared_data.glob(pattern))


def test_the_graders_usage_is_not_the_arms(project, shared_data):
    imported(project, *shared_data.glob("logs-inspect-scout/*theory-of-mind*"))
    rows = stored_rows(project, MINI)
    means = {key: fmean(r[key] for r in rows) for key in ("tokens_in", "tokens_out", "latency_ms")}
    assert (round(means["tokens_in"]), round(means["tokens_out"])) == (111, 251)
    assert round(means["latency_ms"] / 1000, 1) == 5.3


def test_two_inspect_tasks_of_one_model_keep_their_headlines(project, shared_data):
    assert import_with_goal(project, *shared_data.glob("logs-inspect-scout/2025-09*")) == ""
    metrics = project.standings()[MINI]["metrics"]
    for measure, headline in {"match": 0.63, "model_graded_fact": 0.83}.items():
        metric = metrics[measure]
        assert (metric["estimate"], metric["n_missing"]) == (pytest.approx(headline), 0)
        assert metric["exclusions"] == {"not_applicable": 100}
    project.evh("catalog")
    project.evh("verify site")


def test_pubmedqa_has_the_options_that_its_gold_names(project, shared_data):
    imported(project, *shared_data.glob("logs-inspect-arc/*pubmedqa*"))
    assert project.inputs("d")["12377809"]["choices"] == {"A": "yes", "B": "no", "C": "maybe"}
    assert project.labels("d")["12377809"] == ["A"]


def test_two_logs_of_one_task_are_paired_by_item(project, shared_data):
    arms = imported(project, *shared_data.glob("logs-inspect-arc/data_arc*"))
    assert [arm["metrics"]["choice"]["n_missing"] for arm in arms.values()] == [0, 2]


def test_a_cancelled_log_is_a_partial_run_and_blocks_a_gate(project, shared_data):
    imported(project, *shared_data.glob("logs-inspect/*_popularity.json"), "--as", "a")
    assert project.json("runs")[0]["completeness"] == "PARTIAL"
    project.policy({"metric": "match", "min": 0.5, "requires_manual_review": True})
    project.evh("gate p --arm a", code=5)
    project.policy({"metric": "match", "max": 0.01})
    project.evh("gate p --arm a", code=1)


def test_ten_repeats_of_five_tests_do_not_pass_a_floor(project, shared_data):
    imported(project, shared_data / "logs-promptfoo-repeat/repeat.json")
    assert len(stored_rows(project, "echo/prompt-0")) == 50
    project.policy({"metric": "pass", "min": 0.9})
    metric = project.json("gate p --arm echo/prompt-0", code=3)["decisions"][0]["metric"]
    assert metric["interval"][0] == pytest.approx(0.478, abs=5e-4)


def test_a_cached_model_is_not_free(project, shared_data):
    arms = imported(project, shared_data / "logs-promptfoo-repeat/cached.json")
    costs = {arm: stored_rows(project, arm)[0].get("cost_usd") for arm in arms}
    assert costs["openai:chat:gpt-4o/prompt-0"] is None
    assert costs["openai:chat:gpt-4o-mini/prompt-1"] == pytest.approx(0.00075)


def test_every_lm_eval_task_together(project, shared_data):
    warnings = import_with_goal(project, *sorted(shared_data.glob("logs-lm-eval-tasks/*.json*")))
    assert all(f"the log states {x} " in warnings for x in HEADLINES_OF_MORE_SAMPLES.values())
    metric = project.standings()["gemma3_12b_u2"]["metrics"][EXTRACTED]
    assert (metric["n_observed"], metric["n_missing"], metric["n_eligible"]) == (9, 0, 9)
    assert project.inputs("d")["gsm8k:16"][0]["role"] == "user"
    assert stored_rows(project, "gemma3:12b-u1")[0]["output"].endswith("miles.\n#### 230")
    project.evh("catalog")
    project.evh("verify site")
