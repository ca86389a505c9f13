import json
import sys

import pytest

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def imported(project, *arguments):
    """Each arm's standing under the goal that the import prints."""
    said = project.evh("import-run --dataset-id d", *arguments)
    assert "the log states" not in said.stderr
    project.write("data/goals/g.yaml", said.stdout[said.stdout.index("title:") :])
    return project.standings()


@pytest.mark.parametrize(
    ("pattern", "measure", "headline", "n_items"),
    [
        ("logs-inspect/*mj7khq*.eval", "match", 0.8, 10),
        ("logs-inspect/log_streaming.eval", "match", 0.75, 2),
        ("logs-inspect/log_formats.eval", "match", 0, 1),
        ("logs-inspect/log_formats.json", "match", 0, 1),
        ("logs-inspect/mmlu*.eval", "choice", 0, 1),
        ("logs-inspect/*_popularity.json", "match", 2 / 3, 3),
        ("logs-inspect-arc/*qwen.json", "choice", 1 / 3, 3),
        ("logs-inspect-arc/*sonnet.json", "choice", 1, 5),
        ("logs-lm-eval/*.json*", "exact_match", 0, 10),
        ("logs-promptfoo/output.json", "pass", 1, 4),
    ],
)
def test_a_logs_headline_figure_is_reproduced(
    project, shared_data, pattern, measure, headline, n_items
):
    arms = imported(project, *sorted(shared_data.glob(pattern)))
    assert len(arms) == (2 if "promptfoo" in pattern else 1)
    for arm in arms.values():
        metric = arm["metrics"][measure]
        assert (metric["estimate"], metric["n_total"]) == (pytest.approx(headline), n_items)
    assert project.outputs().popitem()[1]["output"]
    project.evh("catalog")
    project.evh("validate")


def test_two_logs_are_paired_by_item(project, shared_data):
    arms = imported(project, *sorted(shared_data.glob("logs-inspect-arc/*.json")))
    assert [arm["metrics"]["choice"]["n_missing"] for arm in arms.values()] == [0, 2]


def test_a_cancelled_log_is_a_partial_run_and_blocks_a_gate(project, shared_data):
    imported(project, *shared_data.glob("logs-inspect/*_popularity.json"), "--as", "a")
    assert project.json("runs")[0]["completeness"] == "PARTIAL"
    project.policy({"metric": "match", "min": 0.5, "requires_manual_review": True})
    project.evh("gate p --arm a", code=5)
    project.policy({"metric": "match", "max": 0.01})
    project.evh("gate p --arm a", code=1)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("logs-inspect/*dPiJ*.eval", "no scores"),
        ("logs-inspect/*no-samples.json", "no samples"),
        ("logs-lm-eval/results*.json", "no samples"),
    ],
)
def test_a_log_with_nothing_to_import_says_so(project, shared_data, pattern, expected):
    assert expected in project.refused("import-run --dataset-id d", *shared_data.glob(pattern))


def test_different_tasks_under_the_same_ids_are_not_paired(project, shared_data):
    imported(project, shared_data / "logs-inspect/log_formats.json")
    message = project.refused(
        "import-run --dataset-id d", shared_data / "logs-inspect/mmlu-summary-choices.eval"
    )
    assert "another input" in message


def test_a_zstd_log_with_every_kind_of_grade(project):
    values = ["C", "I", "N", "P", True, 0.25, float("nan")]
    with zipfile.ZipFile(project.root / "log.eval", "w", zipfile.ZIP_ZSTANDARD) as log:
        log.writestr(
            "header.json", json.dumps({"status": "success", "eval": {"model": "hf//home/me/tuned"}})
        )
        for n, value in enumerate(values):
            sample = {"id": n, "input": "attachment://a", "attachments": {"a": f"q{n}"}}
            log.writestr(
                f"samples/{n}.json", json.dumps(sample | {"scores": {"s": {"value": value}}})
            )
        log.writestr(
            "samples/x.json", json.dumps({"id": "x", "input": "q", "error": {"message": "m"}})
        )
    metric = imported(project, "log.eval")["tuned"]["metrics"]["s"]
    assert (metric["estimate"], metric["missing"]) == (2.75 / 6, {"not_a_number": 1, "error": 1})
    assert project.inputs("d")["0"] == "q0"


def test_promptfoo_tells_a_failed_assertion_from_a_failed_call(project):
    row = {"promptIdx": 0, "provider": {"id": "p"}, "success": False, "score": 0, "error": "e"}
    rows = [
        row | {"testIdx": 0, "failureReason": 1, "gradingResult": {"pass": False}},
        row | {"testIdx": 1, "failureReason": 2},
    ]
    project.write_jsonl("out.jsonl", rows)
    metric = imported(project, "out.jsonl")["p/prompt-0"]["metrics"]["pass"]
    assert (metric["n_observed"], metric["n_missing"]) == (1, 1)


@pytest.mark.parametrize("kind", ["inspect", "promptfoo", "lm-eval"])
def test_a_file_of_another_shape_is_refused(project, kind):
    project.write("other.json", '{"results": 3, "eval": []}')
    assert "does not have the shape" in project.refused(
        f"import-run other.json --dataset-id d --format {kind}"
    )
