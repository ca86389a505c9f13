"""What a dataset's page and the list of captures say, and that they cut nothing in silence."""

import csv
import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.browser import watched_page
from support.page_words import words

ARROWS = """svg => {
    const boxes = [...svg.querySelectorAll(".node")].map((node) => [
        node.querySelector("title").textContent.split(/[ ,]/)[1],
        node.querySelector("rect").getBoundingClientRect()]);
    return [...svg.querySelectorAll(".link")].map((path) => {
        const met = new Set();
        for (let along = 0; along < path.getTotalLength(); along += 1) {
            const { x, y } = path.getPointAtLength(along).matrixTransform(path.getScreenCTM());
            for (const [name, box] of boxes) {
                const isWithin = x > box.left - 3 && x < box.right + 3;
                if (isWithin && y > box.top - 3 && y < box.bottom + 3) met.add(name);
            }
        }
        return [...met].join(" ");
    });
}"""


@pytest.fixture
def project(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    return project


def rows(n, start=0, **columns):
    return [
        {"id": f"i{k}", "text": f"text {k}", "label": "ab"[k % 2]}
        | {name: value(k) for name, value in columns.items()}
        for k in range(start, start + n)
    ]


def opened(browser, project, **settings):
    project.evh("catalog")
    site = (project.root / "site").as_uri()
    return watched_page(browser, site, base_url=f"{site}/", **settings)


def chain(project, n):
    for k in range(n):
        record = {"id": f"r{k}", "body": f"body {k}", "created_at": f"2025-01-{k + 1:02}"}
        project.capture(f"c{k}", [record], f"--since-capture c{k - 1}" * bool(k))


def test_each_arrow_of_a_lineage_touches_its_two_boxes_and_no_other(project, browser):
    chain(project, 2)
    project.capture(
        "fork", [{"id": "f", "body": "f", "created_at": "2025-02-01"}], "--since-capture c0"
    )
    project.evh("dataset-from-capture c0 --dataset-id root")
    project.evh("dataset-from-capture c1 --dataset-id left --from root")
    project.evh("dataset-from-capture fork --dataset-id right --from root")
    project.create("next", rows(20), "--from left")
    project.evh("dataset-split next --test 0.5 --seed 1")
    with opened(browser, project) as page:
        page.goto("datasets/right.html")
        assert set(page.locator(".lineage").evaluate(ARROWS)) == {
            *("c0 c1", "c0 fork", "c0 root", "c1 left", "fork right"),
            *("root left", "root right", "left next", "next next_test", "next next_validation"),
        }


def test_long_names_stay_apart_in_a_lineage(project):
    start = "customer-support-tickets-of-the-north"
    project.create(f"{start}-v1", rows(2))
    project.create(f"{start}-v2", rows(2, 2), f"--from {start}-v1")
    project.evh("catalog")
    page = (project.root / f"site/datasets/{start}-v1.html").read_text()
    assert [name[-3:] for name in re.findall(r'y="19">(cust[^<]*)<', page)] == ["-v1", "-v2"]


def test_a_chain_is_drawn_whole_and_each_capture_names_the_dataset_that_read_it(project):
    chain(project, 6)
    project.evh("dataset-from-capture c5 --dataset-id d")
    project.evh("catalog")
    assert all(f"capture c{k}" in words(project, "datasets/d.html") for k in range(6))
    page = (project.root / "site/captures.html").read_text()
    assert ["datasets/d.html" in row for row in page.split("<tr id=")[1:]] == [True] * 6
    first = project.json("captures")[0]
    assert (first["datasets"], first["later_datasets"], first["continued_by"]) == (
        [],
        ["d"],
        ["c1"],
    )
    assert "d (through c1)" in project.evh("captures").stdout


def test_a_capture_of_many_datasets_leads_to_them_all(project):
    chain(project, 1)
    for k in range(8):
        project.evh(f"dataset-from-capture c0 --dataset-id d{k}")
    project.evh("catalog")
    assert "d4 and 3 more" in words(project, "captures.html")
    assert all(f"d{k}" in words(project, "more/capture-c0-1.html") for k in range(8))


def test_a_split_gives_its_real_share_beside_the_target(project):
    project.create("d", rows(7))
    project.evh("dataset-split d --test 0.6 --seed 1")
    project.evh("catalog")
    for side, target in (("test", 60), ("validation", 40)):
        n = project.dataset(f"d_{side}").n_items
        said = f"{n} of its parent’s 7 items, or {100 * n / 7:.1f}%. The target was {target}%."
        assert said in words(project, f"datasets/d_{side}.html")


def test_every_field_has_a_chart_and_the_table_counts_those_that_it_lacks(project):
    fields = {f"f{n:02}": lambda k: f"value {k % 20}" for n in range(45)}
    project.create("d", rows(60, **fields), " ".join(f"--public-field {name}" for name in fields))
    project.evh("catalog")
    pages = ["datasets/d.html", *(name[5:] for name in project.files("site/more"))]
    said = " ".join(words(project, path) for path in pages)
    assert re.findall(r"Field: (f\d+)", said) == list(fields)
    assert said.count("12 more values") == said.count("value 9 3 5.0%") == 45
    assert "The table leaves out 5 more fields" in said
    assert max((project.root / "site" / path).stat().st_size for path in pages) < 150_000


def test_values_that_no_page_lists_are_counted_and_in_a_file(project):
    columns = {"shop": lambda k: f"s{k % 130}", "note": lambda k: "x" * 90 + str(k % 2)}
    project.create("d", rows(390, **columns), "--public-field shop --public-field note")
    project.evh("catalog")
    said = words(project, "datasets/d.html")
    assert "Not listed: 30 rarer values, of 90 items." in said
    assert "Field: note 2 different values" in said
    with (project.root / "site/csv/datasets/d/d-field-shop-values.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [[f"s{k}", "3"] for k in range(130)]


def test_a_partly_hidden_profile_says_so_and_tells_nothing_of_the_hidden(tmp_path, project):
    def profile(own, secret, label, age):
        hidden = [{"id": "s", "text": secret, "label": label, "age": age}]
        own.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
        own.create("secret", hidden, "--hide-text")
        own.create("d", rows(12, age=lambda k: k) + hidden)
        own.create("child", rows(2, 20, age=lambda k: k), "--from d")
        own.evh("catalog")
        paths = (
            "datasets/d.html",
            "api/datasets/d.json",
            "datasets/child.html",
            "api/datasets/child.json",
        )
        return [(own.root / "site" / path).read_text() for path in paths]

    twin = type(project).create_in(tmp_path / "twin")
    one, other = profile(project, "a secret", "a", 3), profile(twin, "long " * 99, "rare", 999)
    times = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?")
    assert [times.sub("", page) for page in one] == [times.sub("", page) for page in other]
    said = words(project, "datasets/d.html")
    assert "1 of its 13 items is hidden. Input lengths and labels count only the other 12." in said


def test_numbers_and_dates_are_drawn_beside_the_parents_with_the_unknown_named(project, browser):
    types = {"price": "number", "day": "date"}
    project.write(
        "data/fields/f.yaml", {"fields": {n: {"type": t, "public": True} for n, t in types.items()}}
    )
    columns = {
        "price": lambda k: "" if k < 3 else 9e6 if k == 3 else k / 4,
        "day": lambda k: f"2024-{k % 12 + 1:02}-{k % 28 + 1:02}",
    }
    project.create("d", rows(100, **columns), "--fieldset f")
    project.create("e", rows(50, 100, **columns), "--from d")
    with opened(browser, project, viewport={"width": 375, "height": 700}) as page:
        page.goto("datasets/e.html")
        price = page.locator(".card", has_text="Field: price")
        expect(price).to_contain_text("Not drawn: 3 items (no value).")
        expect(price.get_by_role("img").first).to_have_accessible_name(
            re.compile("147 items, from 1")
        )
        price.get_by_text("As a table").click()
        expect(price.locator("tbody tr").last).to_have_text(re.compile(r"or more1\s*0.7%1.0%"))
        expect(page.locator(".card", has_text="Field: day")).to_contain_text(
            "2024-02-01 to 2024-02-29"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, found.generate_report()
    profile = json.loads((project.root / "site/api/datasets/e.json").read_text())["profile"]
    price = profile["field_distributions"]["price"]
    assert (price["n_known"], price["parent"]["n_known"], price["unknown"]) == (
        147,
        97,
        {"no value": 3},
    )


def test_the_remark_on_one_persons_sets_is_as_wide_as_a_phone(project, browser):
    project.create("d", rows(6))
    project.write_csv("labels.csv", [{"item": f"i{k}", "label": "ab"[k % 2]} for k in range(6)])
    for name in ("mon", "tue"):
        project.evh(f"label-import labels.csv --dataset-id d --set {name} --by ann")
    with opened(browser, project, viewport={"width": 375, "height": 700}) as page:
        page.goto("datasets/d.html")
        assert page.get_by_text("mon and tue are one person’s").bounding_box()["width"] > 300


def test_a_partly_hidden_dataset_does_not_call_the_inputs_that_it_shows_withheld(project):
    project.write("data/project.yaml", {"egress": ["raw_inputs", "raw_outputs"]})
    items = [{"id": f"i{k}", "text": f"ticket {k}", "lang": "ab"[k % 2]} for k in range(8)]
    project.create("d", items, "--public-field lang")
    project.create("secret", items[:2], "--hide-text")
    project.evh("catalog")
    for path in ("datasets/d.html", "items/d/1.html"):
        notice = (project.root / "site" / path).read_text().split('<p class="notice')[-1]
        notice = notice.partition("</p>")[0]
        assert "Since some items are hidden, fields of text are withheld: lang." in notice
        assert "inputs and labels" not in notice
    assert "ticket 7" in (project.root / "site/datasets/d.html").read_text()
