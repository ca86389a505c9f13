import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from evaluation_harness.captures.records import read_chain
from evaluation_harness.importers import gh

OWNER = {"__typename": "User", "login": "owner"}


def at(day, minute=0):
    return f"2025-01-{day:02}T10:{minute:02}:00Z"


def comment(time, body, author=OWNER):
    return {"__typename": "IssueComment", "createdAt": time, "body": body, "author": author}


def event(kind, time, actor=OWNER):
    return {"__typename": kind, "createdAt": time, "actor": actor, "stateReason": None}


def issue(number, *timeline, author=OWNER):
    return {
        "number": number,
        "title": f"Issue {number}",
        "body": "Text",
        "url": f"https://example.org/{number}",
        "createdAt": at(number),
        "state": "CLOSED" if timeline else "OPEN",
        "author": author,
        "labels": {"nodes": [{"name": "bug"}]},
        "timelineItems": timeline,
    }


ISSUES = [
    issue(1),
    None,
    issue(
        2,
        comment(at(3), "noise"),
        event("ClosedEvent", at(3)),
        event("ReopenedEvent", at(4)),
        None,
        comment(at(5, 1), "me too", {"__typename": "User", "login": "passer-by"}),
        event("ClosedEvent", at(5, 1)),
        comment(at(5, 2), "fixed"),
    ),
    issue(3, comment(at(4), "whose?", None), event("ClosedEvent", at(4), None), author=None),
    issue(4, event("ClosedEvent", at(5), {"__typename": "Bot", "login": "stale"})),
]


@pytest.fixture
def capture(project):
    script = Path(__file__).with_name("stand_in_gh.py").read_text()
    project.write("bin/gh", f"#!{sys.executable}\n{script}").chmod(0o755)
    project.write("issues.json", json.dumps(ISSUES))
    path = f"{project.root / 'bin'}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "STAND_IN_GH": str(project.root), "GH_FORCE_TTY": "1"}

    def run(how="evh", **query):
        text = json.dumps({"repo": "acme/2048", **query})
        return getattr(project, how)("capture --importer github --capture c --query", text, env=env)

    return run


def records(project):
    return {k.split(":")[-1]: v.record for k, v in read_chain(project.project, "c").items()}


def test_issues_and_timelines_are_paged_and_each_close_gets_its_comment(project, capture):
    capture()
    found = records(project)
    assert list(found) == ["1", "2", "3", "4"]
    assert found["2"].body == {"title": "Issue 2", "body": "Text"}
    events = [(one["event"], one["comment"]) for one in found["2"].outcome["events"]]
    assert events == [("closed", "noise"), ("reopened", None), ("closed", "fixed")]
    assert (found["2"].outcome["close_comment"], found["2"].outcome["reopened"]) == ("fixed", True)
    assert (found["3"].outcome["closed_by"], found["3"].outcome["close_comment"]) == (None, None)
    assert found["4"].outcome["closed_by"] == "stale[bot]"


def test_the_window_applies_to_creation_and_filters_reach_github(project, capture):
    capture(since=at(2), until=at(4), state="Closed", labels=["bug"])
    assert list(records(project)) == ["2", "3"]
    sent = json.loads((project.root / "requests.jsonl").read_text().splitlines()[0])
    assert sent == {
        "owner": "acme",
        "name": "2048",
        "labels": ["bug"],
        "states": ["CLOSED"],
        "since": at(2),
    }


@pytest.fixture
def waits(monkeypatch):
    """The importer's pauses, on a clock that stands at 0."""
    asked = []
    monkeypatch.setattr(gh, "time", SimpleNamespace(time=lambda: 0, sleep=asked.append))
    return asked


def fail_with(project, *faults):
    for number, fault in enumerate(faults):
        project.write(f"fault{number}.json", json.dumps(fault))


def errors(kind, message):
    return {"data": {"repository": {}}, "errors": [{"type": kind, "message": message}]}


def points(left):
    return f"X-Ratelimit-Remaining: {left}\r\nX-Ratelimit-Reset: 3000"


SECONDARY = "You have exceeded a secondary rate limit."
DROPPED = [1, 0, "", 'Post "https://example.org/graphql": read: connection reset by peer']
HEAVY = [1, 200, "A: b", errors("RESOURCE_LIMITS_EXCEEDED", "Too much.")]


@pytest.mark.parametrize(
    ("status", "headers", "body", "expected"),
    [
        (200, points(0), errors("RATE_LIMITED", "API rate limit exceeded"), [3001, 3001]),
        (200, points(1), errors("RATE_LIMIT", "Slow"), [3001, 3001]),
        (403, points(4800), {"message": SECONDARY}, [60, 120]),
        (200, points(4800), errors("RATE_LIMITED", SECONDARY), [60, 120]),
        (403, points(0), {"message": SECONDARY}, [3001, 3001]),
        (403, f"Retry-After: 7\r\n{points(4800)}", {"message": SECONDARY}, [7, 7]),
        (429, points(4800), "<html>", [60, 120]),
    ],
)
def test_each_rate_limit_is_waited_out_for_as_long_as_github_says(
    project, capture, waits, status, headers, body, expected
):
    fail_with(project, *[[1, status, headers, body]] * 2)
    assert "rate limit" in capture().stderr
    assert (waits, len(records(project))) == (expected, 4)


@pytest.mark.parametrize(
    "fault",
    [
        DROPPED,
        HEAVY,
        [1, 200, "A: b", '{"data": {"repos'],
        [1, 502, "A: b", "<html>"],
        [1, 503, "A: b", "<html>"],
        [1, 200, "A: b", errors(None, "Something went wrong. It may be a timeout.")],
    ],
)
def test_a_passing_fault_is_retried_with_a_smaller_page(project, capture, waits, fault):
    fail_with(project, fault)
    capture()
    assert len(records(project)) == 4
    assert (project.root / "sizes.txt").read_text().split()[:2] == ["50", "25"]


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ([[4, 0, "", "Log in"]], "gh auth login"),
        ([[1, 200, "A: b", errors("NOT_FOUND", "No repository acme/timeout")]], "Check `repo`"),
        ([DROPPED] * 4, "Check the network"),
        ([HEAVY] * 9, "even for a small page"),
    ],
)
def test_a_lasting_fault_is_named_and_nothing_is_written(project, capture, waits, faults, expected):
    fail_with(project, *faults)
    assert expected in capture(how="refused")
    assert len((project.root / "sizes.txt").read_text().split()) == len(faults)
