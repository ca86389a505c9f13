"""Names that are shortened stay distinct."""

from itertools import product

import pytest

from evaluation_harness.text.short_names import middle_cut, short_names

LONG = "customer-support-triage-large-model"


def test_a_name_that_fits_is_left_alone():
    assert short_names(["a", LONG], 35) == {"a": "a", LONG: LONG}


def test_names_that_differ_at_their_ends_keep_them():
    short = short_names([f"{LONG}-prompt-v1", f"{LONG}-prompt-v2"], 22)
    assert list(short.values()) == ["customer-s…l-prompt-v1", "customer-s…l-prompt-v2"]


def test_names_that_differ_in_the_middle_keep_the_word_that_differs():
    short = short_names([f"{LONG}-prompt{n}x-{LONG}" for n in (1, 2)], 22)
    assert list(short.values()) == ["customer-su…-prompt1x…", "customer-su…-prompt2x…"]


@pytest.mark.parametrize("most", [20, 24, 30])
def test_a_sweep_stays_distinct_within_the_room(most):
    parts = product(["gpt", "claude", "llama"], ["v1", "v2", "v10"], ["cold", "warm"])
    names = [f"{LONG}-{model}-{prompt}-{LONG}-{heat}" for model, prompt, heat in parts]
    short = short_names(names, most).values()
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= most


@pytest.mark.parametrize("most", range(1, 16))
def test_names_are_never_alike_however_little_room_there_is(most):
    names = ["".join(one) + "a" * n for one in product(["aaaa", "aaba"], repeat=4) for n in (0, 1)]
    names.append(middle_cut(names[0], most))
    assert len(set(short_names(names, most).values())) == len(set(names))


def test_an_emoji_is_not_split_at_either_side_of_the_cut():
    family = "👨‍👩‍👧"
    assert middle_cut(family * 6, 14) == f"{family}…{family}"
