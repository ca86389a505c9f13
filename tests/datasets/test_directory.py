import pytest

CREATE = "dataset-create --dataset-id d --source-dir docs"


def test_each_file_is_an_item_named_by_its_path(lab):
    lab.write("docs/b.txt", b"\xef\xbb\xbfone\r\ntwo")
    lab.write("docs/2024/a.json", '{"q": 1}')
    lab.write("docs/.DS_Store", b"\xff")
    lab.evh(CREATE)
    assert lab.inputs("d") == {"2024/a.json": {"q": 1}, "b.txt": "one\ntwo"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"\xff\xfe\x00", "not UTF-8"),
        ("a.txt", b" \n", "empty"),
        ("a.json", b"{", "not valid JSON"),
        ("a.json", b"[" * 150 + b"]" * 150, "nested"),
    ],
)
def test_a_bad_file_is_named(lab, name, content, cause):
    lab.write(f"docs/{name}", content)
    message = lab.refused(CREATE)
    assert cause in message
    assert name in message


def test_no_link_leads_out_of_the_folder(lab):
    lab.write("docs/a.txt", "fine")
    (lab.root / "docs/b.txt").symlink_to(lab.write("private.txt", "private"))
    assert "symbolic link" in lab.refused(CREATE)


def test_a_missing_or_empty_folder_is_refused(lab):
    assert "no such folder" in lab.refused(CREATE)
    (lab.root / "docs").mkdir()
    assert "no files" in lab.refused(CREATE)
