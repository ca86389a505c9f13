import shutil

from evaluation_harness.store.datasets import sources_file

V1 = [
    {"id": "a", "text": "same", "label": "A", "user": "u1"},
    {"id": "b", "text": "same", "label": "B", "user": "u1"},
    {"id": "c", "text": "old", "label": "C", "user": "u2"},
]
MORE = [{"id": "c", "text": "new", "user": "u2"}, {"id": "d", "text": "added", "user": "u3"}]


def test_a_version_keeps_adds_and_replaces_and_inherits_for_unchanged_items(lab):
    lab.create("v1", V1, "--tag team=desk --group-by user --public-field user --hide-text")
    said = lab.create("v2", MORE, "--from v1").stdout
    assert lab.inputs("v2") == {"a": "same", "b": "same", "c": "new", "d": "added"}
    assert lab.labels("v2") == {"a": ["A"], "b": ["B"]}
    v2 = lab.dataset("v2")
    assert (v2.text, v2.group_by, v2.tags) == ("hidden", "user", {"team": "desk"})
    assert v2.fields["user"].public
    assert "1 added, 1 with a new input" in said


def test_a_versions_own_labels_come_before_its_parents_and_conflicts_are_reported(lab):
    lab.create("v1", V1)
    said = lab.create("v2", [{**V1[0], "label": "Z"}, {**MORE[1], "label": "D"}], "--from v1")
    assert lab.labels("v2") == {"a": ["Z"], "b": ["B"], "c": ["C"], "d": ["D"]}
    assert lab.labels("v1")["a"] == ["A"]
    assert "a: table-2 says Z; table says A" in said.stdout


def test_a_field_keeps_its_parents_spelling(lab):
    lab.create("v1", V1)
    lab.create("v2", [{"id": "d", "text": "added", "User": "u3"}], "--from v1")
    assert lab.items("v2")["d"].fields == {"user": "u3"}


def test_a_dataset_is_no_version_of_itself(lab):
    lab.create("v1", V1)
    command = "dataset-create --dataset-id v1 --from v1 --table table.csv --input text"
    assert "own ancestor" in lab.refused(command)


def test_hiding_reaches_descendants_keeps_identity_and_is_never_cleared(lab):
    lab.create("v1", V1)
    lab.create("v2", MORE, "--from v1")
    identity = lab.dataset("v1").sha256
    lab.evh("dataset-hide v1")
    lab.create("v1", V1)
    assert [lab.dataset(name).text for name in ["v1", "v2"]] == ["hidden", "hidden"]
    assert lab.dataset("v1").sha256 == identity
    assert "already hidden" in lab.evh("dataset-hide v1").stdout


def test_inputs_are_restored_from_a_version_and_by_repeating_the_command(lab):
    lab.create("v1", V1)
    lab.create("v2", MORE[1:], "--from v1")
    before = lab.files()
    sources_file(lab.project, "v1").write_text("edited")
    assert "3 from other datasets" in lab.evh("dataset-materialize --dataset-id v1").stdout
    assert lab.files() == before
    assert "Nothing to do" in lab.evh("dataset-materialize --dataset-id v1").stdout

    shutil.rmtree(lab.root / "data/sources")
    assert "made `v1`, then `v2`" in lab.refused("dataset-materialize --dataset-id v2")
    assert "Restored" in lab.create("v1", V1).stdout
    lab.create("v2", MORE[1:], "--from v1")
    assert lab.files() == before
