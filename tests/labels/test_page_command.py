"""`evh label-page`, from the command to the labels that `label-import` stores."""

from collections import Counter

import pytest

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.page import write_page
from evaluation_harness.labels.task import Question, Task
from evaluation_harness.limits import MAX_LABEL_PAGE_ROWS, MIB
from support.browser import chromium
from support.label_page import button, counts, download, opened, press, read_csv

PAGE = ("label-page", "--dataset-id", "d", "--out")
IMPORT = ("label-import", "--dataset-id", "d", "--set", "s", "--by", "synthetic")


def test_what_is_typed_comes_back_exactly_and_no_cell_is_a_formula(project):
    texts = ["=1+1", '- a, "b"', "+1", "@x", "'=x", "007", "'007", "a,=HYPERLINK(1);-é", "א 😀"]
    project.create("d", [{"id": text, "text": f"{text}\nmore"} for text in texts])
    project.process.evh(*PAGE, "page.html")
    with chromium() as browser, opened(browser, project.root / "page.html") as page:
        for text in texts:
            page.fill("textarea", f"{text}\n{text}")
            page.get_by_role("textbox", name="Label").fill(text)
            button(page, "Save").click()
        file = download(page, project.root / "labels.csv")
    assert not [cell for row in read_csv(file) for cell in row.values() if cell[:1] in list("=+-@")]
    assert project.process.evh(*IMPORT, file).stderr == ""
    stored = [(row["item"], row["labels"], row["note"]) for row in project.label_rows("d", "s")]
    assert stored == [(text, [text], f"{text}\n{text}") for text in texts]


def test_a_blind_page_names_no_arm_and_its_grades_reach_each(project):
    project.echo_items(6)
    replies = {"baseline": "text", "candidate": "text + '!'", "twin": "text"}
    for arm, reply in replies.items():
        project.arm(arm, f"def answer(text):\n    return {reply}\n")
    project.goal(arms=list(replies))
    project.evh("run --goal g")
    project.write("how.md", "Pass only an **exact** echo.")
    flags = ("--goal", "g", "--sample", 4, "--seed", 1, "--instructions", "how.md")
    project.process.evh("label-page", *flags, "--out", "page.html")
    with chromium() as browser, opened(browser, project.root / "page.html") as page:
        assert page.inner_text("#instructions strong") == "exact"
        assert counts(page) == (0, 0, 8)
        for _ in range(8):
            press(page, "2" if page.inner_text(".judged").endswith("!") else "1")
        file = download(page, project.root / "labels.csv")
    runs = [run["run"] for run in project.json("runs")]
    for text in ((project.root / "page.html").read_text("utf-8"), file.read_text("utf-8")):
        assert not [name for name in (*replies, *runs) if name in text]
    assert project.process.evh(*IMPORT, file).stderr == ""
    grades = Counter((row["arm"], *row["labels"]) for row in project.label_rows("d", "s"))
    assert grades == {("baseline", "pass"): 4, ("twin", "pass"): 4, ("candidate", "fail"): 4}


def test_the_same_command_writes_the_same_bytes_and_keeps_another_file(project):
    project.echo_items(3)
    for name in ("a.html", "a.html", "sub/b.html"):
        project.process.evh(*PAGE, name)
    page = (project.root / "a.html").read_bytes()
    assert (project.root / "sub/b.html").read_bytes() != page
    project.write("a.html", "mine")
    assert "--force" in project.refused(*PAGE, "a.html")
    assert project.evh(*PAGE, "a.html", "--force").stderr == ""
    assert (project.root / "a.html").read_bytes() == page
    assert ".html" in project.refused(*PAGE, "a.csv")


def test_replacing_a_different_page_warns_of_the_work_on_it(project):
    project.echo_items(3)
    project.write("how.md", "Be strict.")
    again = (*PAGE, "a.html", "--force")
    assert [project.evh(*again).stderr for _ in range(2)] == ["", ""]
    said = project.evh(*again, "--instructions", "how.md").stderr
    assert "not carried over" in said
    assert "can resume" in said
    assert "other rows or choices" in project.evh(*again, "--choices", "a,b").stderr


@pytest.mark.parametrize(("command", "suffix"), [("label-page", "html"), ("label-sheet", "csv")])
def test_private_text_is_not_written_where_it_would_be_published(project, command, suffix):
    project.echo_items(3)
    root, start = project.root, (command, "--dataset-id", "d", "--force", "--out")
    assert "EVH_PUBLIC" in project.refused(*start, f"x.{suffix}", env={"EVH_PUBLIC": "1"})
    project.evh("catalog --out ../www")
    assert not (root.parent / "www/static/labelling").exists()
    (root / "link").symlink_to(root.parent / "www/static")
    (root / f"pointer.{suffix}").symlink_to(root.parent / f"www/x.{suffix}")
    for stem in ("site/x", "data/../site/new/x", "../www/x", "link/x", "link/../x", "pointer"):
        assert "site's folder" in project.refused(*start, f"{stem}.{suffix}"), stem
    assert not list(root.parent.rglob("x.*"))
    for stem in ("site-notes/x", "notes/site/x"):
        project.evh(*start, f"{stem}.{suffix}")


@pytest.mark.parametrize(("n", "length"), [(MAX_LABEL_PAGE_ROWS + 1, 1), (1000, MIB)])
def test_a_page_past_a_limit_is_refused(tmp_path, n, length):
    task = Task("d", [Question("i", "x" * length)] * n)
    with pytest.raises(EvhError) as refusal:
        write_page(task, tmp_path / "page.html", False)
    assert "--sample" in refusal.value.remedy
    assert not list(tmp_path.iterdir())
