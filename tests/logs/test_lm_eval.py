import json

import pytest

from support.tool_logs import (
    IMPORT,
    import_with_goal,
    imported,
    lm_eval_row,
    stored_rows,
    write_lm_eval,
)

ARM = "lab/m"
FILTERED = [lm_eval_row(0, "1+1?", {"em": n}, how) for n, how in enumerate(["strict", "loose"])]


def import_one(project, config=None, **row):
    """The input, output and gold of a single sample."""
    tasks = {"t": [lm_eval_row(0, "1+1?", {"acc": 1}, **row)]}
    project.evh(IMPORT, *write_lm_eval(project, tasks, configs={"t": config or {}}))
    output = stored_rows(project, ARM)[0]["output"]
    return project.inputs("d")["0"], output, row.get("target") and project.labels("d")["0"]


def likelihoods(requests, ratings):
    arguments = {f"gen_args_{n}": {"arg_0": a, "arg_1": b} for n, (a, b) in enumerate(requests)}
    return {"arguments": arguments, "resps": [[[str(rating), "False"]] for rating in ratings]}


def test_the_output_is_what_the_model_wrote(project):
    metrics = imported(project, *write_lm_eval(project, {"t": FILTERED}))[ARM]["metrics"]
    assert (metrics["em.strict"]["estimate"], metrics["em.loose"]["estimate"]) == (0, 1)
    assert stored_rows(project, ARM)[0]["output"] == "I make it 2"


def test_a_chat_and_a_list_of_answers_are_read_back(project):
    messages = [{"role": "user", "content": "1+1?"}]
    arguments = {"gen_args_0": {"arg_0": [json.dumps([messages[0] | {"type": "text"}])]}}
    given, _, gold = import_one(project, arguments=arguments, target="""['2', "it's two"]""")
    assert (given, gold) == (messages, ["2", "it's two"])


@pytest.mark.parametrize(("target", "doc"), [("[1, 2]", {"sorted": "[1, 2]"}), ("[a b", {})])
def test_a_target_that_only_looks_like_a_list_stays_text(project, target, doc):
    assert import_one(project, target=target, doc=doc)[2] == [target]


@pytest.mark.parametrize(("answer", "gold"), [(1, "3"), ("1", "1")])
def test_of_multiple_choices_the_likeliest_is_the_output(project, answer, gold):
    requests = [(prompt, f" {choice}") for prompt in ("Q", "") for choice in "231"]
    rated = likelihoods(requests, [-10, -2, -3, -1, -1, -1])
    found = import_one(project, {"doc_to_target": "a"}, **rated, target="1", doc={"a": answer})
    assert found == ({"question": "Q", "choices": ["2", "3", "1"]}, "3", [gold])


def test_where_the_prompts_are_the_choices_the_likeliest_prompt_is_the_output(project):
    rated = likelihoods([("The cat", " purred."), ("The car", " purred.")], [-1, -5])
    assert import_one(project, **rated)[1] == "The cat"


@pytest.mark.parametrize(
    ("prompts", "acc", "config", "gold"),
    [
        ("ab", 1, {}, "a"),
        ("ab", 0, {}, "b"),
        ("abc", 0, {"doc_to_text": "g"}, "c"),
        ("abc", 1, {}, None),
    ],
)
def test_the_right_prompt_is_the_gold_or_its_lack_is_told(project, prompts, acc, config, gold):
    rated = likelihoods([(prompt, " end") for prompt in prompts], [-1, -5, -6][: len(prompts)])
    tasks = {"t": [lm_eval_row(0, "q", {"acc": acc}, **rated, target="end", doc={"g": 2})]}
    said = project.evh(IMPORT, *write_lm_eval(project, tasks, configs={"t": config})).stderr
    assert ("no gold for 1 item" in said) == (gold is None)
    if gold:
        assert project.labels("d")["0"] == [gold]


@pytest.mark.parametrize("names", [["strict", "loose"], []])
def test_older_rows_name_neither_metrics_nor_filters(project, names):
    rows = [{k: v for k, v in row.items() if k not in ("metrics", "filter")} for row in FILTERED]
    configs = {"t": {"filter_list": [{"name": name} for name in names]}}
    metrics = imported(project, *write_lm_eval(project, {"t": rows}, configs=configs))[ARM][
        "metrics"
    ]
    columns = ["em.strict", "em.loose"] if names else ["em", "em.filter-2"]
    assert [metrics[column]["estimate"] for column in columns] == [0, 1]


def test_several_tasks_are_each_checked_and_exclude_each_others_metrics(project):
    tasks = {
        "few": [lm_eval_row(0, "a", {"errors": 3})],
        "many": [lm_eval_row(n, f"q{n}", {"acc": score}) for n, score in enumerate([1, 0, None])],
    }
    results = {"few": {"errors,none": 3}, "many": {"acc,none": 0.9, "acc_stderr,none": 0.1}}
    better = {"few": {"errors": False}}
    paths = write_lm_eval(project, tasks, results=results, higher_is_better=better)
    said = import_with_goal(project, *paths)
    assert said.count("the log states") == said.count("the log states 0.9 for `acc`") == 1
    metric = project.standings()[ARM]["metrics"]["acc"]
    assert (metric["n_missing"], metric["exclusions"]) == (1, {"not_applicable": 1})
    goal = (project.root / "data/goals/g.yaml").read_text()
    assert "errors: {type: imported, range: [0, 3], better: lower}" in goal
    assert "primary: acc" in goal


def test_a_summary_under_the_name_of_output_path_names_the_model(project):
    paths = write_lm_eval(project, {"t": FILTERED}, stem="run")
    assert list(imported(project, *paths)) == [ARM]
    next(project.root.glob("out/run_*")).unlink()
    assert "the arm is `out`, after their folder" in project.evh(IMPORT, *paths).stderr


def test_what_is_left_out_is_said(project):
    scores = {"acc": 1, "bleu": ["ref", "said"], "steps": [True, False], "perplexity": -3.0}
    tasks = {"t": [lm_eval_row(0, "q", scores, resps=[["one", "two"]])], "other": FILTERED}
    sizes = {"t": {"effective": 100}, "other": {}}
    paths = write_lm_eval(project, tasks, results={"t": {"f1,none": 1}}, **{"n-samples": sizes})
    said = project.evh(IMPORT, paths[0]).stderr
    for words in (
        "left out `bleu`, `perplexity` and `steps`",
        "up to 2 replies",
        "only 1 of the 100 samples",
        "no sample has `f1`",
        "1 of its 2 tasks",
    ):
        assert words in said


def test_another_template_is_paired_and_another_question_is_not(project):
    def log(model, question, prompt):
        row = lm_eval_row(0, question, {"acc": 1}, arguments={"gen_args_0": {"arg_0": prompt}})
        return write_lm_eval(project, {"t": [row]}, model, model=model)

    project.evh(IMPORT, *log("a", "Why?", "Q: Why?"))
    assert "Check that the ids" in project.evh(IMPORT, *log("b", "Why?", "<user>Why?")).stderr
    assert "another question" in project.refused(IMPORT, *log("c", "How?", "Q: How?"))


def test_a_document_given_twice_is_refused(project):
    paths = write_lm_eval(project, {"t": FILTERED * 2})
    assert "line 3: duplicate row" in project.refused(IMPORT, *paths)


def test_the_order_of_a_requests_keys_does_not_matter(project):
    row = lm_eval_row(0, "a", {"acc": 1.0})
    row["arguments"]["gen_args_0"] = dict(reversed(row["arguments"]["gen_args_0"].items()))
    import_with_goal(project, *write_lm_eval(project, {"t": [row]}))
    assert project.inputs("d") == {"0": "Q: a"}


def test_eleven_choices_with_sorted_keys_keep_their_ratings(project):
    asked = {f"gen_args_{n}": {"arg_0": "Q:", "arg_1": f" c{n}"} for n in range(11)}
    rated = [[[str(-abs(n - 2)), "False"]] for n in range(11)]
    row = lm_eval_row(0, "a", {"acc": 1.0}, arguments=asked, resps=rated)
    row = json.loads(json.dumps(row, sort_keys=True))
    import_with_goal(project, *write_lm_eval(project, {"t": [row]}))
    assert project.outputs()["0"]["output"] == "c2"
