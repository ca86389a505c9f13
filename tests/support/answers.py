"""Arms of known skill, and a goal's answer as each surface gives it."""

import re

N = 40
BEST = "def answer(text): return text"
HALF = "def answer(text): return text if int(text[1:]) % 2 else 'no'"
NEVER = "def answer(text): return 'no'"
CRASH = "def answer(text): raise RuntimeError"


def answer(project):
    found = project.json("goals --goal g")["recommendation"]
    return found and (found["arm"], found["evidence"])


def surfaces(project):
    """The answer as the terminal, the JSON, the home page, the goal list and its page give it."""
    project.evh("catalog")
    project.evh("verify site")
    site = {
        name: data.decode() for name, data in project.files("site").items() if "static" not in name
    }
    (top,) = re.findall(r'<section class="answer.*?</section>', site["site/goals/g.html"], re.S)
    pages = [top, site["site/index.html"], site["site/goals.html"]]
    return [
        project.evh("goals").stdout,
        " ".join(project.json("goals --goal g")["recommendation"]["reasons"]),
        site["site/api/goals.json"],
        site["site/csv/arms/g.csv"],
        *(re.sub("<[^>]+>", "", page) for page in pages),
    ]


def everywhere(project, *phrases):
    for text in surfaces(project):
        assert [phrase for phrase in phrases if phrase not in text] == [], text
