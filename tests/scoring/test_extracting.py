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
        ('range [0, 1) gives {"t":"x"}', {"t": "x"}),
        ('On [-1.5, inf) it is ["a"]', ["a"]),
        ('{"t":"x"}\n\nI left metadata as {}.', {"t": "x"}),
        ('Here: {"t":"x"}. An empty `{}` would mean none.', {"t": "x"}),
        ('The form is {"t":"x"}. None was found, so the answer is {}.', {}),
        ('The form is {"t":"x"}. Mine:\n{}', {}),
        ("As [1] says, it is {}.", {}),
        ('```json\n{"t":"x"}\n```\nThe count is:\n```\n3\n```', {"t": "x"}),
        ('["a"]\nIt prints:\n```\ntrue\n```', ["a"]),
        ("As [1] says:\n```\n3\n```", 3),
        ('Given {"a": 1}:\n```json\n3\n```', 3),
        ('```json\n{"t":"x",}\n```\nThe count is:\n```\n3\n```', NOTHING),
        ('{"t":"x",}\nI left metadata as {}.', NOTHING),
        ('[0, 1, {"t":"x"}', NOTHING),
        ('[0, f(1), {"t":"x"}]', NOTHING),
        ('Draft: {"a": 0}. Final: {\n', NOTHING),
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
        ("\\boxed{18}\n\nThis is her income for 1 day.", 18),
        ("#### 18\nConfidence: 95%", 18),
        ("So 9 * 2. #### -$1,250.50\r\nThat took 3 steps.", -1250.5),
        (r"\boxed{17}, or rather \boxed{18}, in 2 steps", 18),
        (r"\boxed{18}. Wait, I misread it. The answer is 20.", 20),
        (r"\boxed{18}. Wait, let me check: 9 * 2 = 18.", 18),
        (r"\boxed{18}. Wait, there are 2 more.", NOTHING),
        (r"I should use \boxed{}. It is 18.", 18),
        ("#### 2. Check\nIt is 18.", 18),
        ("#### 3 steps\nIt is 18.", 18),
        ("#### 1\nAdd.\n#### 2\nIt is 18.", 18),
        ("**18** eggs are left after 3 days.", 3),
        ("It is 18!", 18),
        ("It is *18*", 18),
        ("Total - 18", 18),
        ("It is a +5 bonus", 5),
        ("It is 2x faster", 2),
        ("It is x + 1", NOTHING),
        ("It is $x - 1$", NOTHING),
        ("It is 1 + x", NOTHING),
        (r"It is $\sqrt{2}+1$", NOTHING),
        (r"It is \(\log 2\)", NOTHING),
        ("It is $2x$", NOTHING),
        ("It is 2^n", NOTHING),
        ("18 = 9 × 2", NOTHING),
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


BOXES = {
    5: [
        *("x = 5", "2 + 3 = 5", r"x \approx 5", r"\$5", "5.", " 5 ", r"5\%", "+5", "5cm", "5 m/s"),
        *("5 dollars", r"\textbf{5}", r"\text{5 eggs}", r"5 \text{ cm}^2", r"5\,\mathrm{m/s^2}"),
        *(r"5^\circ", r"5^{\circ}\text{C}", r"\text{Answer: } 5", r"5\ \text{m}/\text{s}", "5个"),
        *(r"5 \, \text{N} \cdot \text{m}", r"5\text{ m}^{2}", r"5^{\text{th}}", r"5~kg"),
    ],
    -0.5: [r"-\frac{1}{2}", r"- \dfrac12", r"\mathbf{-0.5}", r"-5 \times 10^{-1}"],
    NOTHING: [
        *("x+1", "n-1", "x^2+5", "2x", "2 x", "2ab", "3!", "2^{10}", "(3, 4)", "3, 4", "x < 5"),
        *(r"\sqrt{2}+1", r"\log 2", r"\sqrt[3]{2}", r"\binom{5}{2}", r"\pm 2", r"2\theta", "2/x"),
        *(r"3 \text{ or } 4", "x=3, y=4", r"x=3 \text{ or } x=4", "B", r"\frac{1}{x}", "1+2i"),
    ],
}


@pytest.mark.parametrize(("box", "number"), [(box, n) for n, own in BOXES.items() for box in own])
def test_a_box_gives_its_one_number_or_nothing(box, number):
    assert found("number", f"From 7 we get $\\boxed{{{box}}}$ in 9 steps.") == number


@pytest.mark.parametrize(
    "output",
    [
        "Answer: B\n\nYou might be tempted to choose C, but that ignores friction.",
        "**Answer: B**\n\nNote: if the gas were ideal, the answer would be C.",
        "The answer is B. Many students think the answer is C, but that ignores friction.",
        "**B**\n\nThe answer is D only when x = 0.",
        "B) 12\n\nOption C would be correct only if x were negative.",
        "B, because of friction. Had it been smooth, the answer would be C.",
        "B is correct. A common mistake is to pick C.",
        "\\boxed{B}\n\nThe answer would be A without friction.",
        "Answer: B\nIf x = 0, the correct answer is D.",
        "Answer: B\nIf you choose A, you forget the sign.",
        "Answer: B\nThe most tempting answer: C",
        "Answer: B. However, if the gas were ideal, the answer would be C.",
        "The answer is B. A is correct in part, and C is correct too.",
        "Some say the answer is C, but it is B.",
        "You might think C is correct. B fits better.",
        "If it were ideal the answer would be C, but it is not, so the answer is B.",
        "If x is 0, the answer is A. Here x is 1, and the answer is B.",
        "A is too small. If we add the two, the answer is B.",
        "If we were to add them, the answer would be B.",
        "A is too small. She had 3, so the answer would be B.",
        "There are 30 students so the answer is B, not C.",
        "It halves, so the answer is A. Wait, no. The answer is B",
        "Answer: A\n\nActually, friction matters, and the answer is B.",
        "The answer is A. Wait, no, it's B.",
        "The answer is A. Let me recheck. Option B is correct.",
        "The answer is A. But that ignores friction. Therefore, the answer is B.",
        "The answer is A. Hmm, the answer is actually B.",
        "The answer is A or B. The sign is positive, and the answer is B.",
        "The answer is B. Wait, is A possible? No, A is too small.",
        "A\n\nThe sum is 12. The correct answer is B.",
        "A) is too small. The answer is B.",
        "A) is wrong. So B) is right.",
        "A: Let's think. B is correct.",
        "The answer is A. Wait, no. It must be B, since friction matters.",
        "I think the answer is A. Hmm, but friction. I'll go with B.",
        "Maybe the answer is A? Friction matters. The answer is B.",
        "So the answer is A. That cannot be. Let me try again. The answer is B.",
        "A\nToo small.\n\nB\nIt fits. The answer is B.",
    ],
)
def test_a_revision_replaces_an_answer_and_an_aside_does_not(output):
    assert found("choice", output) == "B"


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
        ("The answer is B. In a vacuum the answer is C.", NOTHING),
        ("The answer is B. Suppose it is smooth. It slides, so the answer is C.", NOTHING),
        ("The answer is A. But if we count friction, the answer is C.", NOTHING),
        ("If x is 0, the answer is A. If x is 1, the answer is B.", NOTHING),
        ("Answer: B\nFor an ideal gas, the correct answer is C.", NOTHING),
        ("B, C and D are wrong, leaving A.", NOTHING),
        ("Many students think the answer is C.", NOTHING),
        ("A\nToo small.\n\nB\nIt fits.", NOTHING),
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
    "piece",
    [
        *('{"', "[", "[1", "1/", " ", "answer is ", "```", "(", "A ", "\n"),
        *("\\boxed{", "\\boxed{1 ", "#### 1", "A is correct ", "wait, the answer is A. "),
    ],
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
