"""Finding the answer in an output, and comparing it leniently."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation_harness.extraction.parts import NothingFoundError, part_to_score
from evaluation_harness.scoring.case import Case
from evaluation_harness.store.measure_types import read_measure

NOTHING = object()


def found(extract, output, **more):
    measure = read_measure({"type": "exact_match", "extract": extract, **more})
    try:
        return part_to_score(output, measure)[1]
    except NothingFoundError:
        return NOTHING


def passes(kind, output, label, **more):
    return read_measure({"type": kind, **more}).score(Case(None, output, (label,))) == 1


@pytest.mark.parametrize(
    ("output", "value"),
    [
        ('{"a": 1}', {"a": 1}),
        ({"a": 1}, {"a": 1}),
        ('```json\n{"a": 1}\n```', {"a": 1}),
        ('Sure!\r\n```JSON\r\n{"a": 1}\r\n```\r\nSee {that}.', {"a": 1}),
        ("```\n[1, 2]\n```", [1, 2]),
        ('```json\n{"a": 1}', {"a": 1}),
        ('```json\n{"code": "```py\\nx\\n```"}\n```', {"code": "```py\nx\n```"}),
        ('```python\nprint({"no": 1})\n```\n```json\n{"a": 1}\n```', {"a": 1}),
        ('It is {"a": "} [", "b": {"c": [1]}} [1].', {"a": "} [", "b": {"c": [1]}}),
        ('The form is {"a": 0}. So: {"a": 1}', {"a": 1}),
        ('Ids: ["d1", "d2"], as [3] says', ["d1", "d2"]),
        ('Here: [{"a": 1}, {"a": 2}].', [{"a": 1}, {"a": 2}]),
        ('<think>{"a": 0}</think> So {"a": 1}', {"a": 1}),
        ('Use {name} and [a link](x): {"n": 12345678901234567890}', {"n": 12345678901234567890}),
        ('{"inner": {"a": 1}, "more": ', NOTHING),
        ('{"x": oops, "inner": {"a": 1}}', NOTHING),
        ("{'a': [1]}", NOTHING),
        ('Draft: {"a": 0}. Final: {"a": 1,}', NOTHING),
        ('Draft:\n```json\n{"a": 0}\n```\nFinal:\n```json\n{"a": 1,}\n```', NOTHING),
        ('Draft:\n```json\n{"a": 0}\n```\nFinal:\n```json\n{"a": 1, "b', NOTHING),
        ('{"a": NaN}', NOTHING),
        ("No JSON here, 42.", NOTHING),
        ("", NOTHING),
        (None, NOTHING),
    ],
)
def test_json(output, value):
    assert found("json", output) == value


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("It costs $1,250.50.", 1250.5),
        ("So 6 × 7 = **42**", 42),
        ("#### 72", 72),
        ("From 3 it fell to -5.", -5),
        ("It is −$5", -5),
        ("pages 3-5", 5),
        ("10 - 3 = 7", 7),
        (r"\boxed{1{,}250}", 1250),
        (r"$\frac{3}{4}$", 0.75),
        ("About 3/4 of it", 0.75),
        ("1.250,50 €", 1250.5),
        ("It is 15%", 15),
        ("The area is 42 cm2", 42),
        ("42 m^2", 42),
        ("12, says GPT-4", 12),
        ("USD50", 50),
        (".5", 0.5),
        ("1e-3", 0.001),
        ("答案是42", 42),
        ("12345678901234567890", 12345678901234567890),
        (7, 7),
        ("c is 3 x 10^8 m/s", 3e8),
        (r"$1.5 \times 10^{-3}$", 0.0015),
        ("2 × 10³ m²", 2000),
        ("about 10^6", 10**6),
        ("1 000 000 people", 10**6),
        ("2 1/2 cups", 2.5),
        (r"-2\frac{1}{2}", -2.5),
        ("The answer is 42 [1][2].", 42),
        ("Step 1 shows that it is [42]", 42),
        ("$5/hour", 5),
        (r"90^\circ", 90),
        (r"\sqrt{2}", NOTHING),
        (r"2\pi", NOTHING),
        (r"\frac{x}{2}", NOTHING),
        ("x/2", NOTHING),
        ("2^10", NOTHING),
        ("at 3:30", NOTHING),
        ("<think>1</think>none", NOTHING),
        ("version 1.2.3", NOTHING),
        ("on 12/25/2020", NOTHING),
        ("1/0", NOTHING),
        ("forty-two", NOTHING),
    ],
)
def test_number(output, number):
    assert found("number", output) == number


@pytest.mark.parametrize(
    ("output", "letter"),
    [
        ("B", "B"),
        (" (c).\n", "C"),
        ("**A**", "A"),
        ("B) Paris", "B"),
        ("A. A large city, unlike C", "A"),
        ("The answer is B.", "B"),
        ("The answer is A because it fits", "A"),
        ("ANSWER: d", "D"),
        ("**Answer:** (C) Rome", "C"),
        ('{"answer": "B"}', "B"),
        ("A good guess is B, but the correct answer is: **C**", "C"),
        ("Answer: A\nWait, no. Final answer: D", "D"),
        ("The answer is B, A is too small.", "B"),
        ("The answer is B, and I am sure.", "B"),
        (r"so $\boxed{\text{E}}$", "E"),
        ("I think C is correct; B is close.", "C"),
        ("A cat is a mammal, so I would say B", "B"),
        ("It is not A. It must be D.", "D"),
        ("I'd go with option C over B", "C"),
        ("答案是B", "B"),
        ("The answer is A or B.", NOTHING),
        ("Answer: A, B", NOTHING),
        ("Either B or C", NOTHING),
        ("A) Paris\nB) Rome", NOTHING),
        ("The answer is a city.", NOTHING),
        ("The answer is not B.", NOTHING),
        ("I do not know.", NOTHING),
        ("A dog in the U.S. at 20°C", NOTHING),
    ],
)
def test_choice(output, letter):
    assert found("choice", output) == letter


def test_a_pattern_gives_its_first_group_that_took_part():
    assert found({"regex": r"id-\d"}, "id-1 id-2") == "id-1"
    assert found({"regex": r"a=(\w)|b=(\w)"}, "b=x") == "x"
    assert found({"regex": r"<j>(.*)</j>"}, '<j>{"k": 2}</j>', output_path="k") == 2
    assert found({"regex": "x(y)?"}, "x") is NOTHING


@pytest.mark.parametrize("extract", ["json", "number", "choice"])
@pytest.mark.parametrize(
    "piece", ['{"', "[", "[1", "1/", " ", "answer is ", "```", "(", "A ", "\n"]
)
def test_a_reply_that_repeats_itself_is_read_to_its_end(extract, piece):
    assert found(extract, f"so {piece * 50_000}") in (NOTHING, 1, "A")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.dictionaries(st.text(), st.text() | st.integers() | st.lists(st.text()), max_size=3),
    st.sampled_from(["{}", "Here: {} Done.", "```json\n{}\n```", "As [1] says:\n```\n{}\n```"]),
)
def test_any_object_is_found_again(value, around):
    assert found("json", around.replace("{}", json.dumps(value))) == value


@pytest.mark.parametrize(
    ("output", "label", "is_same"),
    [
        (" The  Eiffel tower! ", "eiffel Tower", True),
        ("U.S.", "US", True),
        ("well-known", "well known", True),
        ("“L’Été”", "l'été", True),
        ("$5", "5", True),
        ("a.", "A", True),
        ({"city": "the Hague."}, '{"city": "Hague"}', True),
        ("*The* end", "the-end", True),
        ("A", "the", False),
        ("C", "A, C", False),
        ("C", "A C", False),
        ("b", "a-b", False),
        ("AB", "AB-", False),
        ("x", "-x", False),
        ("=", "!=", False),
        ("?", "!", False),
        ("Vitamin", "Vitamin A", False),
        ("2.5", "25", False),
        ("-5", "5", False),
        ("3-5", "35", False),
        ("1,000", "1.000", False),
        ("C#", "C", False),
        ("C++", "C", False),
        ("x < 5", "x > 5", False),
    ],
)
def test_normalize(output, label, is_same):
    assert passes("exact_match", output, label, normalize=True) == is_same


@pytest.mark.parametrize(
    ("output", "label", "settings", "is_in"),
    [
        ("It was Beatles, I think", "The Beatles", {"normalize": True}, True),
        ("vitamin A is best", "Vitamin A.", {"normalize": True}, True),
        ("in the U.S.A.", "USA", {"normalize": True, "whole_words": True}, True),
        ("it is 2.5", "5", {"normalize": True}, False),
        ("nothing", "The", {"normalize": True}, False),
        ("nothing", "?", {"normalize": True}, False),
        ("a category", "cat", {}, True),
        ("a category", "cat", {"whole_words": True}, False),
        ("bobcat, or cat?", "cat", {"whole_words": True}, True),
        ("a woman", "A Man", {"normalize": True, "whole_words": True}, False),
        ("card_arrival", "card", {"whole_words": True}, False),
        ("naïve", "na", {"whole_words": True}, False),
        ("use C++.", "C", {"normalize": True, "whole_words": True}, False),
        ("use C++11", "C++", {"whole_words": True}, True),
        ("首都是北京市", "北京", {"whole_words": True}, True),
    ],
)
def test_contains(output, label, settings, is_in):
    assert passes("contains", output, label, **settings) == is_in


@pytest.mark.parametrize("kind", ["numeric", "exact_match"])
def test_labels_are_read_as_the_extracted_number_is(kind):
    for number, label in [(1250.5, "$1,250.50"), (15, "15%"), (0.75, "3/4"), (42, 42.0)]:
        assert passes(kind, number, label, extract="number")
    assert not passes(kind, 5, "-5", extract="number")
