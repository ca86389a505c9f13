"""A built page as the words that a reader sees."""

import html
import re


def words(project, path):
    page = (project.root / "site" / path).read_text()
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.replace("<wbr>", ""))).split())
