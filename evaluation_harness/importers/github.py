"""The `github` importer, which makes a record from each issue, with its closing as the outcome."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from evaluation_harness.captures.builtin import BuiltIn, Query, read_query
from evaluation_harness.captures.contract import Record
from evaluation_harness.captures.records import time_text
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError
from evaluation_harness.importers.gh import GraphQl
from evaluation_harness.tables.times import parse_time

Node = dict[str, Any]

# GitHub does not link a comment to a close. A comment by the same account within this time is
# taken to explain the close.
BESIDE = timedelta(minutes=10)

_TIMELINE = """
timelineItems(first: %d, %sitemTypes: [CLOSED_EVENT, REOPENED_EVENT, ISSUE_COMMENT]) {
  pageInfo { hasNextPage endCursor }
  nodes {
    __typename
    ... on ClosedEvent { createdAt stateReason actor { __typename login } }
    ... on ReopenedEvent { createdAt stateReason actor { __typename login } }
    ... on IssueComment { createdAt body author { __typename login } }
  }
}"""


def _issues_query(page_size: int) -> str:
    return f"""
query($owner: String!, $name: String!, $after: String, $labels: [String!],
      $states: [IssueState!], $since: DateTime) {{
  repository(owner: $owner, name: $name) {{
    issues(first: {page_size}, after: $after, labels: $labels, states: $states,
           filterBy: {{since: $since}}, orderBy: {{field: CREATED_AT, direction: ASC}}) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        number title body url createdAt closedAt state stateReason
        author {{ __typename login }}
        labels(first: 100) {{ nodes {{ name }} }}
        {_TIMELINE % (2 * page_size, "")}
      }}
    }}
  }}
}}"""


def _timeline_query(page_size: int) -> str:
    return f"""
query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    issue(number: $number) {{ {_TIMELINE % (2 * page_size, "after: $after, ")} }}
  }}
}}"""


def _lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


class IssueQuery(Query):
    """The query of the `github` importer: a repository, and filters on its issues."""

    repo: str = Field(pattern=r"^[\w.-]+/[\w.-]+$")
    labels: str | list[str] = Field(default_factory=list)
    state: Annotated[Literal["open", "closed", "all"], BeforeValidator(_lower_case)] = "all"


class GitHub(BuiltIn):
    def records(self, query: dict[str, Any]) -> Iterator[Record]:
        asked, window = read_query(query, IssueQuery), Window.of(query)
        owner, name = asked.repo.split("/")
        repo = {"owner": owner, "name": name}
        try:
            for issue in _issues(repo, asked, window):
                created_at = parse_time(issue["createdAt"])
                record_id = f"{owner}:{name}:{issue['number']}".lower()
                if window.holds(created_at) and self.draws(record_id):
                    yield _record(record_id, issue, _timeline(repo, issue))
        except (LookupError, TypeError, ValueError) as error:
            problem = "GitHub's reply does not have the shape that was asked for"
            raise EvhError(problem, "Try again.", detail=repr(error)) from None


def _issues(repo: dict[str, str], asked: IssueQuery, window: Window) -> Iterator[Node]:
    variables: dict[str, object] = {
        **repo,
        "labels": ([asked.labels] if isinstance(asked.labels, str) else asked.labels) or None,
        "states": None if asked.state == "all" else [asked.state.upper()],
        # This means "updated since", so it only narrows the search for those created since.
        "since": window.since and time_text(window.since),
    }
    pages = GraphQl(_issues_query)
    while True:
        page = pages.data(variables)["repository"]["issues"]
        issues = list(filter(None, page["nodes"]))
        yield from issues
        is_past = issues and window.until and parse_time(issues[-1]["createdAt"]) >= window.until
        if is_past or not page["pageInfo"]["hasNextPage"]:
            return
        variables["after"] = page["pageInfo"]["endCursor"]


def _timeline(repo: dict[str, str], issue: Node) -> list[Node]:
    page = issue["timelineItems"]
    nodes, pages = list(page["nodes"]), GraphQl(_timeline_query)
    while page["pageInfo"]["hasNextPage"]:
        variables = {**repo, "number": issue["number"], "after": page["pageInfo"]["endCursor"]}
        page = pages.data(variables)["repository"]["issue"]["timelineItems"]
        nodes += page["nodes"]
    return list(filter(None, nodes))


def _record(record_id: str, issue: Node, timeline: Sequence[Node]) -> Record:
    events, created_at = _events(timeline), parse_time(issue["createdAt"])
    outcome = {
        "state": issue["state"].lower(),
        "state_reason": issue.get("stateReason"),
        "reopened": any(event["event"] == "reopened" for event in events),
        "events": events,
    }
    closes = [event for event in events if event["event"] == "closed"]
    if closes and outcome["state"] == "closed":
        hours_open = (parse_time(closes[-1]["at"]) - created_at) / timedelta(hours=1)
        outcome |= {
            "closed_at": closes[-1]["at"],
            "closed_by": closes[-1]["actor"],
            "close_comment": closes[-1]["comment"],
            "hours_open": round(hours_open, 3),
        }
    return Record(
        record_id,
        {"title": issue["title"], "body": issue["body"]},
        {"number": issue["number"], "author": _login(issue.get("author"))},
        created_at,
        {"system": "github", "url": issue["url"]},
        [label["name"] for label in (issue.get("labels") or {}).get("nodes") or [] if label],
        outcome,
    )


def _events(timeline: Sequence[Node]) -> list[Node]:
    """List an issue's close and reopen events, each with the comment that explains it, if any.

    A comment is attached to only one event: the nearest in time by the same account.
    """
    kinds = {"ClosedEvent": "closed", "ReopenedEvent": "reopened"}
    events = [
        {
            "event": kinds[node["__typename"]],
            "at": node["createdAt"],
            "actor": _login(node.get("actor")),
            "reason": node.get("stateReason"),
            "comment": None,
        }
        for node in timeline
        if node["__typename"] in kinds
    ]
    comments = [node for node in timeline if node["__typename"] == "IssueComment"]
    # Every deleted account is null, so two null logins need not be the same person.
    pairs = sorted(
        (abs(parse_time(comment["createdAt"]) - parse_time(event["at"])), e, c)
        for e, event in enumerate(events)
        for c, comment in enumerate(comments)
        if event["actor"] and event["actor"] == _login(comment.get("author"))
    )
    taken = set()
    for apart, e, c in pairs:
        if apart <= BESIDE and c not in taken and events[e]["comment"] is None:
            events[e]["comment"] = comments[c]["body"]
            taken.add(c)
    return events


def _login(account: Node | None) -> str | None:
    if not account:
        return None
    return f"{account['login']}{'[bot]' if account.get('__typename') == 'Bot' else ''}"
