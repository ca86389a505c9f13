"""Using a labelling page from disk, as a colleague does."""

import csv
from contextlib import contextmanager

from support.browser import watched_page


@contextmanager
def opened(browser, path, **settings):
    """The page in a fresh browser. Any request but for the file itself fails the test."""
    with watched_page(browser, path.as_uri(), **settings) as page:
        page.set_default_timeout(10_000)
        page.goto(path.as_uri())
        yield page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def counts(page):
    """How many are labelled, skipped and left."""
    return tuple(int(part.split()[0]) for part in page.inner_text("#counts").split("·"))


def item(page):
    return page.inner_text("#item")


def download(page, path):
    with page.expect_download() as started:
        button(page, "Download").click()
    started.value.save_as(path)
    return path


def resume(page, path):
    """Chooses the file, and waits until it has been read or a question has been asked."""
    page.set_input_files("input[type=file]", path)
    page.evaluate(
        """async () => {
          while (document.getElementById("resume").value && !document.querySelector("dialog"))
            await new Promise(requestAnimationFrame);
        }"""
    )


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
