import shutil

from evaluation_harness.store.datasets import sources_file

V1 = [
    {"id": "a", "text": "same", "label": "A", "user": "u1"},
    {"id": "b", "text": "same", "label": "B", "user": "u1"},
    {"id": "c", "text": "old", "label": "C", "user": "u2"},
]
MORE = [{"id": "c", "text": "new", "user": "u2"}, {"id": "d", "text": "added", "user": "u3"}]


def test_a_version_keeps_adds_and_replaces_and_inherits_for_unchanged_items(project):
    project.create("v1", V1, "--tag team=desk --group-by user --public-field user --hide-text")
    said = project.create("v2", MORE, "--from v1").stdout
    assert project.inputs("v2") == {"a": "same", "b": "same", "c": "new", "d": "added"}
    assert project.labels("v2") == {"a": ["A"], "b": ["B"]}
    v2 = project.dataset("v2")
    assert (v2.text, v2.group_by, v2.tags) == ("hidden", "user", {"team": "desk"})
    assert v2.fields["user"].public
    assert "1 added, 1 with a new input" in said


def test_a_versions_own_labels_come_before_its_parents_and_conflicts_are_reported(project):
    project.create("v1", V1)
    said = project.create("v2", [{**V1[0], "label": "Z"}, {**MORE[1], "label": "D"}], "--from v1")
    assert project.labels("v2") == {"a": ["Z"], "b": ["B"], "c": ["C"], "d": ["D"]}
    assert project.labels("v1")["a"] == ["A"]
    assert "a: table-2 says Z; table says A" in said.stdout


def test_a_field_keeps_its_parents_spelling(project):
    project.create("v1", V1)
    project.create("v2", [{"id": "d", "text": "added", "User": "u3"}], "--from v1")
    assert project.items("v2")["d"].fields == {"user": "u3"}


def test_a_dataset_is_no_version_of_itself(project):
    project.create("v1", V1)
    command = "dataset-create --dataset-id v1 --from v1 --table table.csv --input text"
    assert "own ancestor" in project.refused(command)


def test_hiding_reaches_descendants_keeps_identity_and_is_never_cleared(project):
    project.create("v1", V1)
    project.create("v2", MORE, "--from v1")
    identity = project.dataset("v1").sha256
    project.evh("dataset-hide v1")
    project.create("v1", V1)
    assert [project.dataset(name).text for name in ["v1", "v2"]] == ["hidden", "hidden"]
    assert project.dataset("v1").sha256 == identity
    assert "already hidden" in project.evh("dataset-hide v1").stdout


def test_inputs_are_restored_from_a_version_and_by_repeating_the_command(project):
    project.create("v1", V1)
    project.create("v2", MORE[1:], "--from v1")
    before = project.files()
    sources_file(project.project, "v1").write_text("edited")
    assert "3 from other datasets" in project.evh("dataset-materialize --dataset-id v1").stdout
    assert project.files() == before
    assert "Nothing to do" in project.evh("dataset-materialize --dataset-id v1").stdout

    shutil.rmtree(project.root / "data/sources")
    assert "made `v1`, then `v2`" in project.refused("dataset-materialize --dataset-id v2")
    assert "Restored" in project.create("v1", V1).stdout
    project.create("v2", MORE[1:], "--from v1")
    assert project.files() == before


def test_an_input_that_changes_only_its_json_type_counts_as_new(project):
    for name, values, more in [("v1", [1, 1.0, 2], ""), ("v2", [True, 1, 2], "--from v1")]:
        rows = [{"id": f"i{n}", "text": {"x": value}} for n, value in enumerate(values)]
        project.write_jsonl("rows.jsonl", rows)
        said = project.evh(
            f"dataset-create --dataset-id {name} --table rows.jsonl --input text {more}"
        )
    assert "0 added, 2 with a new input" in said.stdout
