"""Stored files depend on these values. If one changes, users' projects stop opening."""

import hashlib

from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.datasets.create import identity
from evaluation_harness.datasets.items import Item, with_content_ids
from evaluation_harness.store.hashing import canonical_json, digest, sample_position, split_position
from evaluation_harness.store.names import file_name

VALUE = {"b": [1, 2.5, None, True], "a": "Zürich\u2028"}
CANONICAL = '{"a":"Zürich\u2028","b":[1,2.5,null,true]}'.encode()


def test_canonical_json_and_its_hash():
    assert canonical_json(VALUE) == CANONICAL
    assert digest(VALUE) == "sha256:" + hashlib.sha256(CANONICAL).hexdigest()


def test_sampling_and_splitting_positions():
    assert sample_position(7)("record-1") == 0.7503744241534214
    assert split_position(7)("record-1") == 0.9335994030853308


def test_a_sample_splits_like_any_other_set_under_the_same_seed():
    sampled = [key for key in map(str, range(20_000)) if sample_position(1)(key) < 0.1]
    assert 0.27 < sum(split_position(1)(key) < 0.3 for key in sampled) / len(sampled) < 0.33


def test_ids_from_content_and_a_datasets_identity():
    assert with_content_ids([Item("", "apple")])[0].id == "i-e2c1653fe064b014"
    entries = [{"item": "a", "sha256": None, "fields": {"k": 1}, "origin": {"capture": "c"}}]
    assert identity(entries) == digest([["a", None, {"k": 1}]])


def test_file_names():
    assert file_name("plain-1.x") == "plain-1.x"
    assert file_name("A:b") == "a-b~2613e50c745678fd"
    assert file_name("con") == "con~1143da2bc54c495c"


@given(st.lists(st.text(min_size=1, max_size=200), min_size=2, max_size=2, unique=True))
def test_any_two_ids_get_safe_and_distinct_file_names(ids):
    names = [file_name(one) for one in (*ids, ids[0].swapcase())]
    assert len(set(names)) == len({*ids, ids[0].swapcase()})
    for name in names:
        assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_.-~")
        assert len(name) <= 100
        assert name[0] != "." != name[-1]
