"""Over generated goals, every surface gives an arm one figure, and the answer its cautions."""

import csv
import html
import io
import json
import os
import re
from collections import Counter

import pytest
from hypothesis import Phase, given, settings

from support.data_project import DataProject
from support.generated_goals import generated_goals

NUMBER = r"[−+]?\$?[\d,]*\.?\d+%?"
SHOWN = re.compile(rf"({NUMBER})(?: ms| points)? ≈?\[({NUMBER})[^,]*, ({NUMBER})")


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def value(text):
    number = float(re.sub("[$,%]", "", text.replace("−", "-")))
    return number / 100 if text.endswith("%") else number


def one(pattern, text):
    (found,) = re.findall(pattern, text, re.S)
    return found


class Surfaces:
    def __init__(self, project):
        project.evh("catalog")
        project.evh("verify site")
        self.project = project
        self.site = {n.removeprefix("site/"): d.decode() for n, d in project.files("site").items()}
        self.page, self.api = self.site["goals/g.html"], json.loads(self.site["api/goals/g.json"])
        self.terminal = project.evh("goals --goal g").stdout
        assert project.json("goals --goal g", env={"EVH_PUBLIC": "1"}) == self.api

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.site[f"csv/{name}/g.csv"].lstrip("\ufeff"))))

    def figures(self, arm):
        """Each place that shows the arm's figure, and what it shows."""
        (standing,) = (own for own in self.api["arms"] if own["arm"] == arm)
        table = one(r'aria-label="Arms".*?</table>', self.page)
        (row,) = (row for row in table.split("<tr") if f"arms/{arm}.html" in row)
        compared = self.project.evh(f"compare {arm} {arm} --goal g").stdout
        found = {
            "API": standing["figures"]["ok"]["estimate"],
            "CSV": next(row["ok"] for row in self.rows("arms") if row["arm"] == arm),
            "terminal": one(rf"\n *\d+ +{arm} +({NUMBER}) ", self.terminal),
            "compare": one(rf"\n *ok +higher +({NUMBER}) ", compared),
            "table": one(rf'data-figure="0\.\d+\.0">({NUMBER})', row),
            "sort order": re.findall(r'data-sort="(.*?)"', row)[0],
            "interval chart": one(rf">{arm}</text><text [^>]*>({NUMBER})", self.page),
            "own page": one(rf"<dt>ok</dt><dd><span.*?>({NUMBER})", self.site[f"arms/{arm}.html"]),
        }
        if "Quality against" in self.page:
            found["frontier"] = one(rf"<title>{arm}: ({NUMBER}) at", self.page)
        if self.api["recommendation"]["arm"] == arm:
            for name in ("index.html", "goals.html", "goals/g.html"):
                found[name] = one(rf"It (?:scores|gets) ({NUMBER})", self.site[name])
        return {place: value(str(shown)) for place, shown in found.items()}

    def slice_figures(self, arm, team):
        (api,) = (own for own in self.api["slices"] if own["value"] == team)
        grouped = self.project.evh("inspect --goal g --by team").stdout
        link = rf'arm={arm}&amp;field=team&amp;value={team}" data-figure="[^"]+">({NUMBER})'
        own_page = rf"team: {team} \d+ ({NUMBER})"
        found = {
            "API": next(a["figures"]["ok"]["estimate"] for a in api["arms"] if a["arm"] == arm),
            "CSV": next(
                r["ok"] for r in self.rows("slices") if (r["value"], r["arm"]) == (team, arm)
            ),
            "terminal": one(rf"{team} +\d+ +{arm} +({NUMBER})", grouped),
            "table": one(link, self.page),
            "own page": one(own_page, text_of(self.site[f"arms/{arm}.html"])),
        }
        return api["n_items"], {place: value(str(shown)) for place, shown in found.items()}

    def beside_the_answer(self):
        arm = self.api["recommendation"]["arm"]
        return [
            text_of(one(r'<section class="answer.*?</section>', self.page)),
            *(
                text_of(one("<article.*</article>", self.site[n]))
                for n in ("index.html", "goals.html")
            ),
            text_of(self.site[f"arms/{arm}.html"].partition("<dl")[0]),
            self.terminal.partition("\n\n")[0],
            " ".join(json.loads(self.site["api/goals.json"])[0]["recommendation"]["reasons"]),
            next(row["cautions"] for row in self.rows("arms") if row["arm"] == arm),
        ]


def intervals_in(value):
    if isinstance(value, dict) and value.get("estimate") is not None and value.get("interval"):
        yield value["estimate"], *value["interval"]
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from intervals_in(member)


def check_figures(goal, surfaces, seen):
    for arm in goal.judged:
        shown = surfaces.figures(arm)
        assert shown == pytest.approx(dict.fromkeys(shown, goal.figure(arm)), abs=5.01e-4), arm
        seen["with failures"] += any("crash" in own for own in goal.replies[arm])
    arm = goal.judged[0]
    for team in ("red", "blue"):
        if (expected := goal.figure(arm, team)) is not None:
            n_items, shown = surfaces.slice_figures(arm, team)
            assert shown == pytest.approx(dict.fromkeys(shown, expected), abs=5.01e-4), team
            assert n_items == len(goal.counted(team))
    assert f"Decided on {len(goal.counted())} " in surfaces.page


def check_intervals(goal, surfaces, seen):
    project, first, last = surfaces.project, goal.judged[0], goal.judged[-1]
    commands = [f"compare {first} {last} --goal g"]
    commands += [f"gate p --arm {first} --baseline {last}"] * (first != last)
    texts = [surfaces.terminal, *(project.evh(line, code=None).stdout for line in commands)]
    texts += [text_of(page) for name, page in surfaces.site.items() if name.endswith(".html")]
    found = [tuple(map(value, match)) for text in texts for match in SHOWN.findall(text)]
    found += intervals_in([surfaces.api, *(project.json(line, code=None) for line in commands)])
    seen["intervals"] += len(found)
    for estimate, low, high in found:
        assert low is None or low <= estimate + 1e-9, (estimate, low)
        assert high is None or estimate <= high + 1e-9, (estimate, high)


def check_cautions(goal, surfaces, seen):
    found = surfaces.api["recommendation"]
    seen[found["evidence"]] += 1
    is_blocked = surfaces.project.evh(f"gate p --arm {found['arm']}", code=None).returncode
    seen["blocked"] += is_blocked in (1, 3)
    seen["absent"] += bool(goal.absent)
    assert not goal.absent or (found["evidence"], found["shortfall"]) == ("provisional", None)
    if found["shortfall"] is not None:
        (step,) = (own for own in surfaces.api["margins"]["steps"] if own["current"])
        assert (step["arm"], step["evidence"]) == (found["arm"], found["evidence"])
        assert (found["shortfall"] <= goal.margin) == (found["evidence"] == "established")
    for text in surfaces.beside_the_answer():
        # Where the gate cannot compare, a floor may still block.
        assert is_blocked == 2 or ("The policy p blocks" in text) == bool(is_blocked), text
        named = " ".join(re.findall(r"([\w, ]+) ha(?:s|ve) no current evidence", text))
        assert [arm for arm in goal.absent if arm not in named] == [], text
        assert not goal.absent or "evh run --goal g" in text


def test_every_surface_tells_the_same_story(tmp_path_factory):
    seen = Counter()

    @settings(max_examples=int(os.environ.get("EVH_TEST_EXAMPLES", 25)), phases=[Phase.generate])
    @given(generated_goals())
    def check(goal):
        project = DataProject.create_in(tmp_path_factory.mktemp("goal"), egress=["raw_inputs"])
        goal.build(project)
        surfaces = Surfaces(project)
        assert (surfaces.api["recommendation"] is None) == (not goal.judged)
        if goal.judged:
            for part in (check_figures, check_intervals, check_cautions):
                part(goal, surfaces, seen)

    check()
    wanted = ["established", "provisional", "blocked", "absent", "with failures", "intervals"]
    assert [kind for kind in wanted if not seen[kind]] == [], "the goals drawn must cover these"
