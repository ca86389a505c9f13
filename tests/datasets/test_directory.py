import pytest

CREATE = "dataset-create --dataset-id d --source-dir docs"


def test_each_file_is_an_item_named_by_its_path(project):
    project.write("docs/b.txt", b"\xef\xbb\xbfone\r\ntwo")
    project.write("docs/2024/a.json", '{"q": 1}')
    project.write("docs/.DS_Store", b"\xff")
    project.evh(CREATE)
    assert project.inputs("d") == {"2024/a.json": {"q": 1}, "b.txt": "one\ntwo"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"\xff\xfe\x00", "not UTF-8"),
        ("a.txt", b" \n", "empty"),
        ("a.json", b"{", "not valid JSON"),
        ("a.json", b"[" * 150 + b"]" * 150, "nested"),
    ],
)
def test_a_bad_file_is_named(project, name, content, cause):
    project.write(f"docs/{name}", content)
    message = project.refused(CREATE)
    assert cause in message
    assert name in message


def test_no_link_leads_out_of_the_folder(project):
    project.write("docs/a.txt", "fine")
    (project.root / "docs/b.txt").symlink_to(project.write("private.txt", "private"))
    assert "symbolic link" in project.refused(CREATE)


def test_a_missing_or_empty_folder_is_refused(project):
    assert "no such folder" in project.refused(CREATE)
    (project.root / "docs").mkdir()
    assert "no files" in project.refused(CREATE)
