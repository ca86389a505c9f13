from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.rules import Rule, Rules
from evaluation_harness.store.yamlfile import read_yaml


def holds(conditions, outcome, age=None):
    return Rule.model_validate({**conditions, "label": "x"}).matches(outcome, age)


@pytest.mark.parametrize(
    ("conditions", "outcome", "expected"),
    [
        ({}, {}, True),
        ({"when": {"v": "noise"}}, {"v": "noise "}, True),
        ({"when": {"v": "noise"}}, {"v": "Noise"}, False),
        ({"when": {"v": "noise"}}, {}, False),
        ({"when": {"v": ["a", "b"]}}, {"v": "b"}, True),
        ({"when": {"v": "a"}}, {"v": ["c", "a"]}, True),
        ({"when": {"v": "a", "w": "b"}}, {"v": "a"}, False),
        ({"when": {"v": True}}, {"v": "TRUE"}, True),
        ({"when": {"v": True}}, {"v": "yes"}, True),
        ({"when": {"v": True}}, {"v": 1}, False),
        ({"when": {"v": False}}, {}, False),
        ({"when": {"v": 3}}, {"v": "3.0"}, True),
        ({"when": {"v": 7}}, {"v": "007"}, False),
        ({"unless": {"r": True}}, {}, True),
        ({"unless": {"r": True, "s": "x"}}, {"r": False, "s": "x"}, False),
        ({"exists": "d"}, {"d": 0}, True),
        ({"exists": ["d"]}, {"d": False}, True),
        ({"exists": ["d"]}, {"d": " "}, False),
        ({"exists": ["d"]}, {"d": []}, False),
        ({"absent": ["d"]}, {"d": None}, True),
        ({"range": {"h": {"min": -1, "max": 24}}}, {"h": "-1"}, True),
        ({"range": {"h": {"min": -1, "max": 24}}}, {"h": 24}, True),
        ({"range": {"h": {"min": -1, "max": 24}}}, {"h": -1.5}, False),
        ({"range": {"h": {"min": 0}}}, {"h": True}, False),
        ({"range": {"h": {"max": 5}}}, {}, False),
    ],
)
def test_conditions(conditions, outcome, expected):
    assert holds(conditions, outcome) is expected


def test_age_counts_from_exactly_that_many_days_and_needs_a_time():
    rule = {"min_age_days": 3}
    assert holds(rule, {}, timedelta(days=3))
    assert not holds(rule, {}, timedelta(days=3, seconds=-1))
    assert not holds(rule, {}, None)


names = st.sampled_from("abc")
scalars = st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from(["", "x", "1", "true"])
outcomes = st.dictionaries(names, scalars | st.lists(scalars, max_size=2))
conditions = st.fixed_dictionaries(
    {},
    optional={
        "when": st.dictionaries(names, scalars, max_size=1),
        "unless": st.dictionaries(names, scalars, max_size=1),
        "exists": st.lists(names, max_size=1),
        "absent": st.lists(names, max_size=1),
        "range": st.dictionaries(names, st.just({"min": -1, "max": 1}), max_size=1),
    },
)


@given(names, scalars, outcomes)
def test_unless_and_absent_are_the_opposites_of_when_and_exists(name, value, outcome):
    assert holds({"when": {name: value}}, outcome) != holds({"unless": {name: value}}, outcome)
    assert holds({"exists": name}, outcome) != holds({"absent": name}, outcome)


@given(conditions, outcomes)
def test_a_rule_holds_when_each_of_its_conditions_does(parts, outcome):
    assert holds(parts, outcome) == all(holds({k: v}, outcome) for k, v in parts.items())


@given(st.lists(conditions, min_size=1, max_size=4), outcomes)
def test_the_first_match_wins(listed, outcome):
    rules = Rules.model_validate({"rules": [{**one, "skip": True} for one in listed]})
    matching = [n for n, one in enumerate(listed) if holds(one, outcome)]
    assert rules.first_match(outcome, None) == min(matching, default=None)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{when: {v: a}}", "either `label` or `skip: true`"),
        ("{label: a, skip: true}", "not both"),
        ("{label: []}", "cannot be empty"),
        ("{wen: {v: a}, label: a}", "Did you mean `when`"),
        ("{when: {v: {min: 1}}, label: a}", "expected a value"),
        ("{range: {h: {min: 2, max: 1}}, label: a}", "above `max`"),
        ("{range: {h: {}}, label: a}", "needs `min`"),
        ("{min_age_days: -1, label: a}", "min_age_days"),
    ],
)
def test_a_faulty_rule_is_named_by_its_line(tmp_path, rule, cause):
    path = tmp_path / "rules.yaml"
    path.write_text(f"rules:\n  - {{exists: d, skip: true}}\n  - {rule}\n")
    with pytest.raises(EvhError) as raised:
        read_yaml(path, Rules, "rules.yaml")
    assert raised.value.line == 3
    assert cause in str(raised.value)
