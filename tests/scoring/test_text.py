"""How the built-in measures read numbers and reasoning in text."""

import pytest

from evaluation_harness.measures.contains import Contains
from evaluation_harness.measures.exact_match import ExactMatch
from evaluation_harness.measures.numeric import Numeric
from evaluation_harness.measures.token_f1 import TokenF1
from evaluation_harness.reasoning import split_reasoning
from evaluation_harness.scoring.case import Case

MEASURES = [
    Contains(type="contains"),
    ExactMatch(type="exact_match"),
    Numeric(type="numeric"),
    TokenF1(type="token_f1"),
]
CONTAINS, _, NUMERIC, TOKEN_F1 = MEASURES


def score(measure, output, label):
    return measure.score(Case(None, output, (label,)))


@pytest.mark.parametrize("measure", MEASURES, ids=lambda measure: measure.type)
@pytest.mark.parametrize(
    "pair",
    [
        ("2.5", "2,500"),
        ("1,000", "1"),
        ("1,000", "1.000"),
        ("-5", "5"),
        ("−5", "5"),
        ("2.5", "5"),
        ("2,5", "5"),
        ("2.5", "5.2"),
        ("2.5", "25"),
        (".5", "5"),
        ("15", "5"),
        ("1e-5", "5"),
        ("1'250", "250"),
        ("1,250.50", "250.50"),
        ("1.250,50", "1.250"),
    ],
    ids=" ".join,
)
def test_no_measure_takes_one_number_for_another(measure, pair):
    assert [score(measure, *pair), score(measure, *reversed(pair))] == [0, 0]
    assert [score(measure, one, one) for one in pair] == [1, 1]


@pytest.mark.parametrize(
    ("output", "label"), [("1,000", "1000"), (2500, "2,500"), ("2,5", "2.5"), ("0,500", "0.5")]
)
def test_numeric_reads_either_spelling_of_one_number(output, label):
    assert score(NUMERIC, output, label) == 1


@pytest.mark.parametrize(
    ("output", "label", "expected"),
    [
        ("It is 5.", "5", 1),
        ("Not 15, but 5, I think", "5", 1),
        ("pages 3-5", "5", 1),
        ("pages 3-5", "-5", 0),
        ("COVID-19", "19", 1),
        ("the 1990s", "1990", 1),
        ("It costs $5.00", "5", 1),
        ("It costs $5.01", "5", 0),
        ("a loss of -$5", "$5", 0),
        ("It is −5 °C", "-5", 1),
        ("温度是-5度", "5", 0),
        ("1,2,3", "2", 1),
        ("1.5,2.5", "2.5", 1),
        ([1, 200], "200", 1),
        ('{"sum": "1,200"}', "200", 0),
        ("on 24.12.2020 or July 4,1776", "2020", 1),
        ("on 24.12.2020 or July 4,1776", "1776", 1),
        ("Python 3.10", "3.1", 0),
        ("25 apples", "5 apples", 0),
        ("Parisian", "Paris", 1),
    ],
)
def test_contains_cuts_no_number_and_still_cuts_words(output, label, expected):
    assert score(CONTAINS, output, label) == expected


@pytest.mark.parametrize(
    ("output", "label"),
    [
        ("May 5, 2020.", "may 5 2020"),
        ("1990-1995 (COVID-19)", "1990 1995 covid 19"),
        ("No.5: $2.50!", "no 5 2.50"),
        ([1, 200], "1 200"),
    ],
)
def test_token_f1_still_drops_punctuation_around_numbers(output, label):
    assert score(TOKEN_F1, output, label) == 1


@pytest.mark.parametrize(
    ("reply", "reasoning", "answer"),
    [
        ("\n<think>\nRome?\n</think>\n\nParis", "Rome?", "Paris"),
        ("Rome?\n</think>\nParis", "Rome?", "Paris"),
        ("I end with `</think>`. Rome?</think>Paris", "I end with `</think>`. Rome?", "Paris"),
        ("<think></think>Paris", "", "Paris"),
        ("<think>a</think> <THINKING>b</THINKING> Paris", "a\n\nb", "Paris"),
        ("[THINK]Rome?[/THINK]Paris", "Rome?", "Paris"),
        ("<think>Paris, or", "Paris, or", ""),
    ],
)
def test_reasoning_is_split_from_the_answer(reply, reasoning, answer):
    assert split_reasoning(reply) == (reasoning, answer)


@pytest.mark.parametrize(
    "reply",
    [
        " Paris ",
        "Close it with `</think>`.",
        "The </think> tag closes it.",
        "Write <think>, then </think>.",
        '{"text": "Rome?</think>Paris"}',
    ],
)
def test_an_answer_that_only_speaks_of_the_tags_is_whole(reply):
    assert split_reasoning(reply) == (None, reply)
