"""What a judge is sent, and when it is asked again."""

import pytest

from evaluation_harness.cli.progress import TerminalProgress
from evaluation_harness.runs.budget import Budget
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.questions import Question
from evaluation_harness.store.goals import GOALS
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judges import rubric_sha256
from evaluation_harness.workflows.score_goal import Scoring
from support.servers import completion, prompt_of

PASS = '{"reason": "synthetic", "verdict": "pass"}'


def prompts(rubric, case=None, **chat):
    judge = Judge(type="judge", rubric=rubric, chat={"base_url": "u", "model": "m", **chat})
    return Question(judge).prompts(case or Case("THE INPUT", "THE OUTPUT", ("THE LABEL",)))


def finished(reason, **message):
    return {"choices": [{"message": {"content": PASS, **message}, "finish_reason": reason}]}


def schema(*keys):
    return {"response_format": {"schema": {"properties": {key: {} for key in keys}}}}


@pytest.mark.parametrize(
    ("written", "settings"),
    [
        ("{context}", {"rubric": "Does it follow {context}?"}),
        ("{{ expected }}", {"rubric": "Is it {{ expected }}?"}),
        ("{rubric}", {"rubric": "Follow {rubric}."}),
        ("{ouput}", {"chat": {"prompt": "{rubric} {ouput}"}}),
        ("{Source Text}", {"chat": {"system_prompt": "You know {Source Text}."}}),
    ],
)
def test_an_unknown_placeholder_is_refused_before_any_call(project, judged, written, settings):
    judged.declare(**settings)
    assert written in project.refused("run --goal g")
    assert not judged.requests


def test_other_braces_are_sent_as_they_are():
    rubric = r'Is it like {"a": {"b": 1}}, \frac{a}{b} or \{name}?'
    assert prompts(rubric)[1].startswith(rubric.replace(r"\{", "{"))


@pytest.mark.parametrize(
    ("rubric", "chat"),
    [
        ("Is {output} right?", {}),
        ("Does {output} answer {input}?", {}),
        ("Is it right?", {"prompt": "{rubric}\n{output}"}),
        ("Is {output} right?", {"system_prompt": "The question was {input}."}),
    ],
)
def test_the_judge_gets_the_input_and_the_output_once_each(rubric, chat):
    sent = "".join(filter(None, prompts(rubric, **chat)))
    assert (sent.count("THE INPUT"), sent.count("THE OUTPUT")) == (1, 1)


@pytest.mark.parametrize("key", ["rubric", "prompt", "system_prompt"])
@pytest.mark.parametrize(
    ("written", "is_same"),
    [
        ("{id}", True),
        ("{{ id }}", True),
        ("{output}", False),
        ("{ input }", False),
        (r"\{input}", False),
    ],
)
def test_an_escape_makes_another_judge_only_if_it_stops_a_filling(key, written, is_same):
    def hashed(text):
        chat = {"base_url": "u", "model": "m", "rubric": "Is it right?", key: f"See {text}."}
        return rubric_sha256(Judge(type="judge", rubric=chat.pop("rubric"), chat=chat))

    assert (hashed(written) == hashed("\\" + written)) == is_same


def test_a_system_prompt_can_place_the_label():
    assert prompts("Is it right?", system_prompt="Expect {expected}.")[0] == "Expect THE LABEL."


@pytest.mark.parametrize(
    "reply",
    [
        finished("length"),
        finished("content_filter"),
        finished("stop", refusal="No."),
        finished("stop", content=None, reasoning_content=PASS),
        completion(PASS) | {"error": {"code": 400, "message": "synthetic"}},
        "I would rather not say.",
    ],
    ids=["cut", "filtered", "refused", "only reasoning", "error", "no verdict"],
)
def test_what_is_no_verdict_is_asked_again_once_a_run(project, judged, figure, reply):
    project.arm("twin", "def answer(text): return 'answer to ' + text")
    judged.reply = lambda prompt: reply if "\nt0\n" in prompt else "fail"
    for n_requests in (12, 13):
        project.evh("run --goal g")
        assert (figure(), len(judged.requests)) == (0, n_requests)
    judged.reply = lambda _: "pass"
    project.evh("run --goal g")
    project.evh("run --goal g")
    assert (figure(), figure("twin"), len(judged.requests)) == (1 / 12, 1 / 12, 14)
    project.evh("validate")


def test_a_score_out_of_range_is_asked_again(project, judged, figure):
    judged.declare(range=[0, 5])
    for score in (7, 4):
        judged.reply = lambda _, score=score: f"Score: {score}"
        project.evh("run --goal g")
    assert figure() == 4


def test_the_order_of_a_schemas_keys_is_part_of_the_question(project, judged, figure):
    judged.declare({"params": schema("reason", "verdict")})
    project.evh("run --goal g")
    judged.declare({"params": schema("verdict", "reason")})
    assert figure() is None
    judged.reply = lambda _: "fail"
    project.evh("run --goal g")
    sent = judged.requests[-1].body["response_format"]["schema"]["properties"]
    assert (list(sent), figure()) == (["verdict", "reason"], 0)
    judged.declare({"params": schema("reason", "verdict")})
    assert (figure(), len(judged.requests)) == (1, 24)


@pytest.mark.parametrize("key", ["base_url", "model", "system_prompt"])
def test_another_judge_has_none_of_this_ones_verdicts(project, judged, figure, key):
    project.evh("run --goal g")
    judged.declare({key: f"{judged.url}/other"})
    assert figure() is None
    project.evh("run --goal g")
    assert len(judged.requests) == 24


def test_fresh_replies_outdate_every_score_that_rests_on_the_old_ones(project, judged, figure):
    project.arm("twin", "def answer(text): return 'answer to ' + text")
    project.arm("other", "def answer(text): return text")
    project.evh("run --goal g")
    judged.reply = lambda _: "fail"
    project.evh("rescore --goal g --arm a --fresh")
    assert (figure(), figure("twin"), figure("other")) == (0, None, 1)
    project.evh("run --goal g")
    assert (figure("twin"), len(judged.requests)) == (0, 36)


def test_an_old_reply_does_not_stand_in_for_a_fresh_one_that_failed(project, judged, figure):
    project.evh("run --goal g")
    judged.reply = lambda prompt: (400, {}) if "\nt0\n" in prompt else "fail"
    project.evh("rescore --goal g --fresh")
    judged.reply = lambda _: "fail"
    project.evh("run --goal g")
    project.evh("run --goal g")
    assert (figure(), len(judged.requests)) == (0, 25)


def test_a_judge_grades_the_answer_without_its_reasoning(project, judged):
    project.arm("a", "def answer(text): return '<think>MUSING</think>ANSWER'")
    project.evh("run --goal g")
    assert "<output>\nANSWER\n</output>" in prompt_of(judged.requests[0])


def test_replies_that_a_killed_command_paid_for_are_kept(project, judged, figure, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr("evaluation_harness.store.verdicts.Verdicts.seal", lambda _: None)
        project.evh("run --goal g")
    (file,) = (project.root / "data/judges/verdicts").iterdir()
    file.write_bytes(file.read_bytes()[:-20])
    for scores in project.root.glob("data/runs/*/scores/*"):
        scores.unlink()
    project.evh("validate")
    project.evh("run --goal g")
    assert (figure(), len(judged.requests)) == (1, 13)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"<<<<<<< HEAD\n" + data,
        lambda data: data.replace(b"pass", b"fail", 1),
        lambda data: data[:-20],
    ],
    ids=["marker", "edit", "cut"],
)
def test_validate_finds_damage_in_a_verdict_file(project, judged, damage):
    project.evh("run --goal g")
    (file,) = (project.root / "data/judges/verdicts").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert file.name in project.evh("validate", code=1).stdout


def test_the_questions_still_to_ask_are_known_beforehand(project, judged):
    def to_ask():
        goal = GOALS.read(project.project, "g")
        return Scoring(project.project, "g", goal, Budget(), TerminalProgress()).questions_to_ask(
            "ok", ["a"]
        )

    judged.reply = lambda prompt: "hmm" if "\nt0\n" in prompt else "pass"
    project.evh("run --goal g")
    assert ["\nt0\n" in question for question in to_ask()] == [True]
    judged.declare(rubric="Is it polite?")
    assert (len(to_ask()), len(judged.requests)) == (12, 12)
