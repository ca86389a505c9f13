"""Real Chromium, from the setting, from PATH, or else Playwright's own."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")


def chromium_path():
    return os.environ.get("EVH_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, base, **settings):
    """A page that fails the test on any console error, dialog, or request outside `base`."""
    context, faults = browser.new_context(**settings), []
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith((base, "blob:")) or faults.append(sent.url))
    yield page
    context.close()
    assert not faults, faults
