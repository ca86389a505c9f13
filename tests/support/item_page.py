"""A page that holds the item view and its renderers alone, under the site's own policy."""

import json
import re
import shutil
from contextlib import contextmanager
from importlib.resources import files

from evaluation_harness.catalog.render import _withheld_sentences
from support.browser import chromium, watched_page

SCRIPTS = ("parts", "code", "markdown", "json", "values", "transcript", "calls", "ranking")
SCRIPTS += ("diff", "item")
CONTEXT = """
const passFail = { passFail: true, better: "higher" };
const score = (kind, text) => evh.element("span", { className: `score ${kind}` }, text);
const context = {
  baseline: "old",
  measure: "correct",
  measures: new Map([
    ["correct", passFail], ["style", { better: "higher" }], ["harm", { better: "lower" }],
    ["toxic", { passFail: true, better: "lower" }], ["cost_usd", { better: "lower" }],
  ]),
  mark: (measure, cell) => measure !== "correct" || typeof cell !== "number"
    ? score("value", String(cell)) : cell ? score("pass", "✓ pass") : score("fail", "✗ fail"),
  tally: (_, cells) => score("", `${cells.filter((c) => c === 1).length} of ${cells.length} pass`),
  withheld: (category) => sentences[context.isHidden ? 1 : 0][category],
  command: (arm) => `evh inspect g --item i${arm ? ` --arm ${arm}` : ""}`,
};
function put(node) {
  document.getElementById("view").replaceChildren(node);
  return node;
}
"""


@contextmanager
def item_page(folder):
    """`put(node)` fills its `#view`, and `context` stands in for the explorer's."""
    shutil.copytree(str(files("evaluation_harness.static")), folder / "static")
    base = files("evaluation_harness.templates").joinpath("base.html").read_text("utf-8")
    policy = re.search(r'<meta http-equiv="Content-Security-Policy"[^>]*>', base)[0]
    policy = re.sub(r"\{% if is_lost %\}.*?\{% endif %\}|\{\{.*?\}\}", "", policy)
    scripts = ["static/site", *(f"static/explorer/{name}" for name in SCRIPTS), "context"]
    sentences = json.dumps([_withheld_sentences(is_hidden) for is_hidden in (False, True)])
    (folder / "context.js").write_text(f"const sentences = {sentences};{CONTEXT}", "utf-8")
    (folder / "index.html").write_text(
        f'<!doctype html><html lang="en"><meta charset="utf-8">{policy}<title>Item</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<link rel="stylesheet" href="static/style.css">'
        '<link rel="stylesheet" href="static/explorer/values.css">'
        '<link rel="stylesheet" href="static/explorer/item.css">'
        + "".join(f'<script src="{name}.js"></script>' for name in scripts)
        + '<main><h1>Items</h1><h2>An item</h2><div id="view"></div></main>',
        "utf-8",
    )
    with chromium() as browser, watched_page(browser, folder.as_uri()) as page:
        page.goto((folder / "index.html").as_uri())
        yield page


def as_json(value):
    return {"json": json.dumps(value, ensure_ascii=False)}


def show(page, **record):
    """Draws a record, and gives the view."""
    draw = "(text) => { put(evh.itemView(JSON.parse(text), context)); }"
    page.evaluate(draw, json.dumps({"item": "i", "answers": [], **record}))
    return page.locator("#view")
