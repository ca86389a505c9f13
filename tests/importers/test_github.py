import json
import os
import sys
from pathlib import Path

import pytest

from evaluation_harness.captures.records import read_chain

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


@pytest.mark.parametrize(
    ("kind", "header"), [("RATE_LIMITED", "X-Ratelimit-Reset: 1"), ("RATE_LIMIT", "Retry-After: 0")]
)
def test_a_rate_limit_that_arrives_as_200_is_waited_out(project, capture, kind, header):
    project.write(
        "fault.json", json.dumps([1, header, {"errors": [{"type": kind, "message": "Slow"}]}])
    )
    assert "rate limit" in capture().stderr
    assert len(records(project)) == 4


@pytest.mark.parametrize(
    ("code", "body", "expected"),
    [
        (4, None, "gh auth login"),
        (1, {"data": {"repository": {}}, "errors": [{"message": "Too heavy"}]}, "Too heavy"),
    ],
)
def test_partial_data_and_a_missing_login_write_nothing(project, capture, code, body, expected):
    project.write("fault.json", json.dumps([code, "A: b", body]))
    assert expected in capture(how="refused")
