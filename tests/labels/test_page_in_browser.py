"""The labelling page in Chromium, opened from disk."""

import csv
import random

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluation_harness.labels.page import write_page
from evaluation_harness.labels.task import Question, Task
from evaluation_harness.tables.writing import guard, unguard
from support.browser import chromium, chromium_path
from support.firefox import find_firefox, firefox
from support.label_page import button, counts, download, item, opened, press, read_csv, resume

PHONE = {"viewport": {"width": 375, "height": 667}}
BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("denied", "SecurityError"); } });"""
WOULD_WARN = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def write(tmp_path):
    def write(questions=None, name="page.html", choices=("pass", "fail"), **settings):
        questions = questions or [
            Question(f"i{n}", f"question {n}", {"output": f"**answer** {n}"}) for n in range(5)
        ]
        write_page(Task("d", questions, choices, **settings), tmp_path / name, False)
        return tmp_path / name

    return write


def answers(page, folder):
    rows = read_csv(download(page, folder / "answers.csv"))
    return {row["item"]: row["label"] for row in rows if row["label"]}


def test_keys_label_skip_undo_and_lead_to_the_finish(browser, write, tmp_path):
    with opened(browser, write(instructions="Be **strict**.")) as page:
        expect(page.locator("#instructions strong")).to_be_visible()
        press(page, "1", "s", "2", "2")
        assert (counts(page), item(page)) == ((3, 1, 1), "i4")
        press(page, "u")
        assert (counts(page), item(page)) == ((2, 1, 2), "i3")
        press(page, "ArrowLeft")
        expect(button(page, "fail")).to_have_attribute("aria-pressed", "true")
        press(page, "1")
        assert item(page) == "i3"
        button(page, "pass").click()
        press(page, "Space", "2")
        assert "4 of 5 items, with 1 skipped" in page.inner_text("#finish")
        press(page, "1", "s")
        assert counts(page) == (4, 1, 0)
        page.get_by_role("button", name="Revisit").click()
        assert item(page) == "i1"
        press(page, "2")
        assert "All done" in page.inner_text("#finish")
        assert "Not downloaded" in page.inner_text("#pending")
        given = answers(page, tmp_path)
        assert given == {"i0": "pass", "i1": "fail", "i2": "pass", "i3": "pass", "i4": "fail"}
        assert "Not downloaded" not in page.inner_text("#pending")
        press(page, "u")
        assert "Not downloaded" in page.inner_text("#pending")


def test_nothing_is_labelled_by_accident(browser, write):
    with opened(browser, write()) as page:
        press(page, "Control+1", "Alt+1", "Meta+1", "3", "n")
        page.keyboard.type("1 is sure\nu2")
        assert counts(page) == (0, 0, 5)
        assert page.input_value("textarea") == "1 is sure\nu2"
        press(page, "Escape")
        for _ in range(4):
            page.keyboard.down("1")
        page.keyboard.up("1")
        assert counts(page) == (1, 0, 4)
        button(page, "fail").dblclick()
        assert counts(page) == (2, 0, 3)


def test_a_scale_of_digits_is_its_own_keys(browser, write, tmp_path):
    with opened(browser, write(choices=("0", "1", "2"))) as page:
        press(page, "1", "0", "3")
        assert answers(page, tmp_path) == {"i0": "1", "i1": "0"}


def test_many_choices_are_filtered_by_typing(browser, write, tmp_path):
    choices = [f"{a}_{b}" for a in ("lost", "card", "cash") for b in ("fee", "card", "limit", "é")]
    with opened(browser, write(choices=choices)) as page:
        press(page, "Enter")
        page.keyboard.type("zzz\n")
        assert counts(page) == (0, 0, 5)
        page.fill("#filter", "")
        page.keyboard.type("limit cash\n")
        page.keyboard.type("card")
        press(page, "ArrowDown", "Enter", "2")
        page.keyboard.type("cash3")
        given = list(answers(page, tmp_path).values())
        assert given == ["cash_limit", "card_card", "lost_card", "cash_limit"]


def test_on_a_long_scale_digits_are_typed(browser, write, tmp_path):
    with opened(browser, write(choices=[str(n) for n in range(10, -1, -1)])) as page:
        page.keyboard.type("1\n10\n0\n")
        assert list(answers(page, tmp_path).values()) == ["1", "10", "0"]


def test_a_typed_label_is_kept_even_without_enter(browser, write, tmp_path):
    with opened(browser, write(choices=())) as page:
        page.keyboard.type("1 sure\nsecond")
        press(page, "Tab", "ArrowRight")
        page.keyboard.type("third")
        page.reload()
        assert answers(page, tmp_path) == {"i0": "1 sure", "i1": "second", "i2": "third"}


def test_a_random_order_asks_for_no_gaps_and_fills_them(browser, write):
    with opened(browser, write(is_random_order=True)) as page:
        expect(page.get_by_text("You may stop at any point")).to_be_visible()
        press(page, "ArrowRight", "ArrowRight", "1")
        assert item(page) == "i0"
    with opened(browser, write(name="plain.html")) as page:
        expect(page.get_by_text("You may stop at any point")).to_be_hidden()


def test_work_outlives_the_browser_and_two_pages_keep_theirs_apart(browser, write, tmp_path):
    first, second = write(), write(name="other.html", instructions="Judge the tone.")

    def start():
        kind = browser.browser_type
        context = kind.launch_persistent_context(
            tmp_path / "profile", executable_path=chromium_path()
        )
        return context, context.new_page()

    context, page = start()
    page.goto(first.as_uri())
    press(page, "1", "s")
    page.fill("textarea", "half a thought")
    page.reload()
    assert (counts(page), item(page)) == ((1, 1, 3), "i2")
    page.goto(second.as_uri())
    assert counts(page) == (0, 0, 5)
    press(page, "2", "2")
    context.close()

    context, page = start()
    page.goto(first.as_uri())
    assert (counts(page), page.input_value("textarea")) == ((1, 1, 3), "half a thought")
    assert "Not downloaded" in page.inner_text("#pending")
    press(page, "u")
    assert counts(page) == (1, 0, 4)
    button(page, "Start over").click()
    assert "not been downloaded" in page.inner_text("dialog")
    press(page, "1", "Enter")
    expect(page.locator("dialog")).to_have_count(0)
    assert counts(page) == (1, 0, 4)
    button(page, "Start over").click()
    button(page, "Erase my work").click()
    expect(page.locator("#counts")).to_contain_text("5 left")
    page.reload()
    assert (counts(page), item(page)) == ((0, 0, 5), "i0")
    page.goto(second.as_uri())
    assert counts(page) == (2, 0, 3)
    context.close()


def test_each_name_keeps_its_own_work_and_a_moved_file_keeps_it_too(browser, write, tmp_path):
    ann = write(name="ann.html")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(ann.as_uri())
        press(page, "1", "2")
        for name in ("bob.html", "bob/ann.html"):
            page.goto(write(name=name).as_uri())
            assert counts(page) == (0, 0, 5)
        page.goto(ann.rename(tmp_path / "bob/moved.html").as_uri())
        assert counts(page) == (2, 0, 3)


def test_it_resumes_from_a_page_with_other_instructions(browser, write, tmp_path):
    with opened(browser, write(name="old.html", instructions="Be strcit.")) as page:
        press(page, "1", "2")
        earlier = download(page, tmp_path / "earlier.csv")
    with opened(browser, write(instructions="Be strict.")) as page:
        resume(page, earlier)
        assert answers(page, tmp_path) == {"i0": "pass", "i1": "fail"}


def test_it_works_in_firefox(write, tmp_path):
    program = find_firefox()
    if not program:
        pytest.skip("Firefox is absent: set EVH_FIREFOX")
    (tmp_path / "profile").mkdir()
    with firefox(program, tmp_path / "profile") as tab:
        tab.open(write().as_uri())
        tab.expect("#values strong", "answer")
        tab.press("1s2")
        tab.expect("#counts", "2 labelled")
        tab.open("about:blank")
        tab.open(write().as_uri())
        tab.expect("#counts", "2 labelled · 1 skipped")
        tab.expect("#position", "Item 4")


def test_two_tabs_lose_none_of_each_others_labels(browser, write, tmp_path):
    with opened(browser, write()) as page:
        other = page.context.new_page()
        other.goto(page.url)
        press(other, "ArrowRight", "ArrowRight", "ArrowRight")
        press(page, "1")
        press(other, "2")
        press(page, "1")
        for tab in (page, other):
            expect(tab.locator("#counts")).to_contain_text("3 labelled")
            assert answers(tab, tmp_path) == {"i0": "pass", "i1": "pass", "i3": "fail"}


def test_refused_storage_is_said_and_leaving_is_warned_of(browser, write, tmp_path):
    with opened(browser, write()) as page:
        press(page, "1")
        assert not page.evaluate(WOULD_WARN)
        expect(page.locator("#unstored")).to_be_hidden()
        page.add_init_script(BLOCK_STORAGE)
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("not storing your work")
        press(page, "2")
        assert page.evaluate(WOULD_WARN)
        assert answers(page, tmp_path) == {"i0": "fail"}
        assert not page.evaluate(WOULD_WARN)


def test_full_storage_is_said_and_catches_up_once_there_is_room(browser, write):
    fill = """() => { for (let size = 1 << 22, n = 0; size; ) {
      try { localStorage.setItem(`x${n++}`, "x".repeat(size)); } catch { size >>= 1; } } }"""
    with opened(browser, write()) as page:
        page.evaluate(fill)
        press(page, "1")
        expect(page.locator("#unstored")).to_be_visible()
        page.evaluate("localStorage.removeItem('x0')")
        press(page, "1")
        expect(page.locator("#unstored")).to_be_hidden()
        page.reload()
        assert counts(page) == (2, 0, 3)


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_it_resumes_from_a_file_that_a_spreadsheet_saved(
    browser, write, tmp_path, delimiter, encoding
):
    questions = [Question(f"00{n}", 'a, "b";\n\tc') for n in range(4)]
    path, note = write(questions, choices=("true", "-1")), '- café, "so"\n=1+1'
    with opened(browser, path) as page:
        page.fill("textarea", note)
        press(page, "Escape", "1", "s", "2")
        original = download(page, tmp_path / "first.csv")
    rows = read_csv(original)
    with (tmp_path / "saved.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, sorted(rows[0]), delimiter=delimiter)
        writer.writeheader()
        for row in reversed(rows):
            writer.writerow(row | {"item": row["item"][-1], "label": row["label"].upper()})
    with opened(browser, path) as page:
        resume(page, tmp_path / "saved.csv")
        assert (counts(page), item(page)) == ((2, 1, 1), "003")
        assert download(page, tmp_path / "again.csv").read_bytes() == original.read_bytes()


def test_resuming_refuses_what_is_not_this_pages_file(browser, write, tmp_path):
    with opened(browser, write(name="other.html", choices=("fail", "pass", "unsure"))) as page:
        press(page, "2", "2")
        foreign = download(page, tmp_path / "foreign.csv").read_bytes()
    with opened(browser, write()) as page:
        press(page, "1")
        own = download(page, tmp_path / "own.csv").read_bytes()
        for data, cause in [
            (foreign, "another labelling page"),
            (b"item,label\ni0,fail\n", "lacks the column"),
            (b"", "lacks the column"),
            (b"PK\x03\x04", "Save it as CSV"),
            (own[: own.index(b"question 3")], "part of it is missing"),
            (own + own.splitlines()[1].replace(b"pass", b"fail"), "two different rows"),
        ]:
            (tmp_path / "given.csv").write_bytes(data)
            resume(page, tmp_path / "given.csv")
            expect(page.get_by_role("alert")).to_contain_text(cause)
            assert counts(page) == (1, 0, 4)


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("Cancel", {"i0": "fail", "i2": "fail"}),
        ("Keep mine", {"i0": "fail", "i1": "pass", "i2": "fail"}),
        ("Use the file’s", {"i0": "pass", "i1": "pass", "i2": "fail"}),
    ],
)
def test_resuming_asks_before_it_replaces_work(browser, write, tmp_path, option, expected):
    with opened(browser, write()) as page:
        press(page, "1", "1")
        earlier = download(page, tmp_path / "earlier.csv")
    with opened(browser, write()) as page:
        press(page, "2", "ArrowRight", "2")
        resume(page, earlier)
        assert "Item 1: fail here, pass in the file" in page.inner_text("dialog")
        button(page, option).click()
        expect(page.locator("dialog")).to_have_count(0)
        assert "Not downloaded" in page.inner_text("#pending")
        assert answers(page, tmp_path) == expected


def test_hostile_text_stays_text_and_loads_nothing(browser, write, tmp_path):
    markup = "</script><!--<script>alert(1)</script> <img src=x onerror=alert(2)> $task \u2028 אב"
    links = "![pic](https://example.invalid/a.png) [here](https://example.invalid/b) \ud83d"
    shown = {"output": links, markup: {"n": 2**63 + 1, "x": 1.0}}
    questions = [Question(markup, markup, shown, {"key": "007"})]
    path = write(questions, choices=(markup, "__proto__"), instructions=f"{markup}\n\n{links}")
    with opened(browser, path) as page:
        assert page.locator("img, a, script:not(body > *)").count() == 0
        assert page.locator("script").count() == 2
        text = page.text_content("#values")
        assert markup in text
        assert "here (https://example.invalid/b)" in text
        assert "n: 9223372036854775809x: 1.0" in text
        button(page, "Raw text").click()
        assert links[:-1] in page.text_content("#values")
        press(page, "1")
        (row,) = read_csv(download(page, tmp_path / "out.csv"))
        assert (row["item"], row["input"], row["label"], row["key"]) == (*[markup] * 3, "007")


def test_the_browser_guards_cells_as_python_does(browser, write):
    pieces = [*"=+-@＝'\",;\t\r\n |!(aé0.e7", "HYPERLINK(", "007", "1.50", "cmd|'x'!A0"]
    draw = random.Random(0)
    texts = ["".join(draw.choices(pieces, k=draw.randint(0, 7))) for _ in range(5000)]
    both = "(texts) => texts.map((text) => [evh.cells.guard(text), evh.cells.unguard(text)])"
    with opened(browser, write()) as page:
        assert page.evaluate(both, texts) == [[guard(text), unguard(text)] for text in texts]


@pytest.mark.parametrize("settings", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}])
@pytest.mark.parametrize("n_choices", [0, 2, 77])
def test_it_is_accessible_and_the_choices_stay_in_reach(browser, write, settings, n_choices):
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "# Hi\n\nYes"}]
    shown = {"output": "word " * 4000 + "x" * 300}
    path = write(
        [Question("a" * 200, chat, shown), Question("b", "two", shown)],
        choices=[
            f"choice_{'x' * n}"[:40] + "y" * (n // 3) + chr(256 + n) for n in range(n_choices)
        ],
        instructions="# Rules\n\n- one\n- two",
        is_random_order=True,
    )
    with opened(browser, path, **settings) as page:
        assert page.locator("#values .turn").count() == 2
        first = page.locator(".choice").first if n_choices else page.locator("#typed")
        for top in (0, 1000):
            page.evaluate(f"scrollTo(0, {top})")
            expect(first).to_be_in_viewport(ratio=1)
            expect(button(page, "Skip")).to_be_in_viewport(ratio=1)
        page.evaluate("scrollTo(0, 0)")
        assert Axe().run(page).response["violations"] == []
        button(page, "Skip").click()
        expect(page.locator("#position")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        button(page, "Skip").click()
        assert Axe().run(page).response["violations"] == []
