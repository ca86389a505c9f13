import pytest

from evaluation_harness.store.arms import Arm
from evaluation_harness.store.first_release import is_wrong_row, request_fault

INPUTS = [{"q": "Why?", "Source Text": "Because."}, {"q": "How?", "Source Text": "So.", "hint": 1}]
TEXT = {"type": "string"}


def chat(params=None, **settings):
    system = {"chat": {"base_url": "u", "model": "m", **settings}}
    return Arm.model_validate({"system": system, "params": params or {}})


def http(params=None, **settings):
    return Arm.model_validate(
        {"system": {"http": {"url": "u", **settings}}, "params": params or {}}
    )


def schema(*names):
    definition = {"type": "object", "properties": dict.fromkeys(names, TEXT)}
    named = {"name": "n", "strict": True, "schema": definition}
    return {"top_p": 1, "response_format": {"type": "json_schema", "json_schema": named}}


@pytest.mark.parametrize(
    ("arm", "fault"),
    [
        (chat(prompt="{q} {qestion}"), "prompt"),
        (chat(prompt="{q} {Source Text}"), "prompt"),
        (chat(prompt="{q} {hint}"), "prompt"),
        (chat(prompt="{{q}}"), "prompt"),
        (chat(prompt=r"{input} \textbf{q}"), "prompt"),
        (chat(system_prompt="{{ role }}"), "prompt"),
        (chat(schema("reasoning", "answer")), "order"),
        (chat({"guided_json": {"reasoning": "string", "answer": "string"}}), "order"),
        (http({"mode": "fast"}), "`params`"),
    ],
)
def test_a_request_that_was_not_what_the_arm_asks_for_is_named(arm, fault):
    assert fault in request_fault(arm, lambda: INPUTS)


@pytest.mark.parametrize(
    "arm",
    [chat(prompt=r'{q} {"a": 1} \boxed{} \frac{a}{b}'), chat(schema("answer", "why")), http()],
)
def test_a_request_that_was_right_is_not_paid_for_again(arm):
    assert request_fault(arm, lambda: INPUTS) is None


def test_a_plain_prompt_is_judged_without_reading_the_inputs():
    assert request_fault(chat(prompt='{input} as {"a": 1}'), pytest.fail) is None


@pytest.mark.parametrize(
    ("arm", "output", "reason", "is_wrong"),
    [
        (chat(), "ye", "error", True),
        (chat(), "", "content_filter", True),
        (chat(), "", "length", False),
        (chat(api_key_env="KEY"), "[redacted]", None, True),
        (http(headers={"X-Stage": "${STAGE}"}), {"stage": "[redacted]"}, None, True),
        (http(), "[redacted]", "error", False),
    ],
)
def test_a_failure_or_an_altered_answer_is_a_wrong_row(arm, output, reason, is_wrong):
    row = {"status": "OK", "output": output, "artifacts": {"finish_reason": reason}}
    assert is_wrong_row(arm, row) is is_wrong
