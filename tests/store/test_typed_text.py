import pytest

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.fieldsets import FieldSet
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.policies import Policy
from evaluation_harness.store.settings import Settings
from evaluation_harness.store.yamlfile import read_yaml

SPELLINGS = [
    *("1.10", "3.0", "01", "+1", "-0", "1e3", "1E3", "0x10", "0o7", "1_000", ".5", "5.", ".inf"),
    *("2024-01-31", "12:30", "no", "0.12345678901234567890", "12345678901234567890123"),
]


@pytest.fixture
def read(tmp_path):
    def read(model, text):
        (tmp_path / "f.yaml").write_bytes(text.encode())
        return read_yaml(tmp_path / "f.yaml", model, "f.yaml")

    return read


@pytest.mark.parametrize("typed", SPELLINGS)
def test_text_is_kept_as_typed_in_every_authored_file(read, typed):
    def of(model, text):
        return read(model, text.replace("@", typed))

    system = of(Arm, "system: {version: @, files: [@], chat: {base_url: u, model: @}}").system
    http = of(Arm, "system: {http: {url: u, headers: {X-Version: @}}}").system.http
    goal = of(Goal, "dataset: @\narms: [@]\nmeasures: {@ : {type: contains, value: @}}")
    auc = of(Goal, "dataset: d\nmeasures: {m: {type: roc_auc, positive: @}}").measures["m"]
    rule = of(Policy, "goal: g\nrules: [{id: @, metric: m, min: 0.50, slice: {v: @}}]").rules[0]
    choice = of(FieldSet, "fields: {f: {type: choice, values: [@]}}").fields["f"]
    assert {
        *(system.version, *system.files, system.chat.model, http.headers["X-Version"]),
        *(goal.dataset, *goal.arms, goal.primary, goal.measures[typed].value, auc.positive),
        *(rule.id, rule.slice["v"], *choice.values, of(Settings, "title: @").title),
    } == {typed}
    assert rule.min == 0.5


def test_a_truth_value_is_text_only_where_nothing_else_will_do(read):
    choice = read(FieldSet, "fields: {f: {type: choice, values: [True, false], public: True}}")
    assert (choice.fields["f"].values, choice.fields["f"].public) == (("True", "false"), True)
    policy = read(Policy, "goal: g\nrules: [{id: r, metric: m, min: 0, slice: {vip: true}}]")
    assert policy.rules[0].slice["vip"] is True


def test_params_stay_numbers_even_through_an_anchor_that_is_text_elsewhere(read):
    text = "system: {callable: a.py:f, version: &v 1.10}\nparams: {v: *v, deep: [{1.10: 1e3}]}"
    arm = read(Arm, text)
    assert (arm.system.version, arm.params) == ("1.10", {"v": 1.1, "deep": [{"1.10": 1000}]})


def test_line_ends_do_not_change_a_file(read):
    text = (
        'description: >\n  a\n  b\n\n  c\nsystem:\n  chat:\n    base_url: "u\n      v"\n'
        "    model: m # note\n    prompt: |\n      One\n\n      {input}\n"
    )
    arm = read(Arm, text)
    assert arm.system.chat.prompt == "One\n\n{input}\n"
    assert read(Arm, "\ufeff" + text.replace("\n", "\r\n")) == arm


def test_a_prompt_that_yaml_reads_as_a_mapping_is_told_to_be_quoted(read):
    with pytest.raises(EvhError, match="in quotes"):
        read(Arm, "system:\n  chat:\n    base_url: u\n    model: m\n    prompt: {input}")


def test_a_version_that_gains_a_zero_is_run_again(project):
    project.echo_items(1)
    project.arm("a", "def answer(text): return text")
    for version in ("1.1", "1.10"):
        arm = f"system: {{callable: systems/a.py:answer, version: {version}}}"
        project.write("data/arms/a.yaml", arm)
        assert "1 call" in project.evh("run --goal g").stderr


def test_outcome_rules_tell_apart_what_was_typed_differently(project):
    versions = {"a": "1.1", "b": "1.10", "c": "1e3", "d": 0.5}
    project.capture("c", [{"id": k, "body": k, "outcome": {"v": v}} for k, v in versions.items()])
    project.evh("dataset-from-capture c --dataset-id d")
    rules = """
        rules:
          - {when: {v: 1.1}, label: 2}
          - {when: {v: [1.10, 1e3]}, label: [2.10, 02]}
          - {when: {v: 0.50}, label: true}
    """
    project.write("rules.yaml", rules)
    project.evh("label-from-capture --dataset-id d --capture c --map rules.yaml --set s")
    typed = ["2.10", "02"]
    assert project.labels("d", "s") == {"a": [2], "b": typed, "c": typed, "d": [True]}
