import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.store.placeholders import Template, UnfilledError

VALUES = {"input": "X", "Source Text": "S", "Price (€)": "9", "a": "A"}


def fill(text):
    return Template(text).fill(VALUES.__getitem__)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("{input} {{input}} {{ input }} {{{input}}} { input }", "X X X X X"),
        ("{Source Text} costs {Price (€)}", "S costs 9"),
        ('{"text": "{input}", "n": {a}}', '{"text": "X", "n": A}'),
        (r"Classify:\n{input}", r"Classify:\nX"),
        ("```python\nprint({input})\n```", "```python\nprint(X)\n```"),
        (r"\boxed{{input}} \textbf{Text: {input}}", r"\boxed{X} \textbf{Text: X}"),
        (r"\{input} \{label} \{{ name }} {input}", "{input} {label} {{ name }} X"),
        (r"C:\data\\{input} C:\data\\\{input}", r"C:\data\X C:\data\{input}"),
    ],
)
def test_a_placeholder_is_filled_in_each_spelling(text, sent):
    assert fill(text) == sent


@pytest.mark.parametrize(
    "text",
    [
        '{"answer": "yes", "why": {"steps": []}, "more": {}}',
        '{\n  "answer": 1\n}',
        '{{"answer": "yes"}} {{answer: string}}',
        "{answer: string} {reasoning, answer} {yes|no} {...} { }",
        r"\boxed{} \boxed{answer} \boxed{{answer}} \frac{a}{b} \sqrt[3]{x} \text{input}",
        r"\frac{\sqrt{a}}{b} \begin{array}{cc} x^{2} e^{x} a_{ij} \{x\} \left\{ x \right\}",
        r"[a-z]{3} \d{2,4} \p{L}",
        "function f() { return x } function g() {return y} echo ${HOME}",
        'print(f"Hello, {name}")',
        "import { useState } from 'react'; const { a1 } = b; for (;;) { break }",
        "```js\nimport {useState} from 'react'\n<p>{{ title }}</p>\n``` and `/users/{id}`",
    ],
)
def test_json_latex_and_code_are_sent_as_they_are(text):
    assert fill(text) == text


@pytest.mark.parametrize(
    "written",
    [
        *("{qestion}", "{Target Text}", "{{text}}", "{{ expected }}", "{{{text}}}", "{ context }"),
        *("{input.q}", "{choices[0]}", "{質問}", "{{ input | trim }}", "{{ doc['q'] }}"),
        *("{input!r}", "{score:.2f}", "{% if context %}"),
        *("{प्रश्न}", "{Question (EN)}", "{Why?}"),
    ],
)
@pytest.mark.parametrize(
    "around", ["Read @.", '{"q": "@"}', "```python\n@\n```", "```\nQ: @\n```", "`@`", r"Q:\n@"]
)
def test_a_placeholder_without_a_value_is_never_sent(written, around):
    with pytest.raises(UnfilledError) as caught:
        fill(around.replace("@", written))
    assert caught.value.placeholder.written == written


@given(st.text("{}\\` \ninput"))
def test_a_value_is_never_read_as_a_template(value):
    assert Template("<{input}>").fill(lambda _: value) == f"<{value}>"
