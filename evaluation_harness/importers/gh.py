"""Call GitHub's GraphQL API through the `gh` program, which holds the user's login."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from evaluation_harness.errors import EvhError

ATTEMPTS = 4
_LARGEST_PAGE = 50
_PAGES_BEFORE_GROWING = 10
_NOT_LOGGED_IN = 4
_SECONDARY_WAIT_S = 60
_FEW_POINTS = 10
_LONGEST_WAIT_S = 3700
_TIMEOUT_S = 120
# Either of these environment variables would put colour codes into piped JSON.
_COLOUR = ("CLICOLOR_FORCE", "GH_FORCE_TTY")
_HEAD = re.compile(r"HTTP/\S+ (\d+).*?\n\n", re.DOTALL)
_RATE_LIMIT = re.compile(r"RATE_LIMIT|[Rr]ate limit|abuse detection")
_TOO_HEAVY = re.compile(
    r"resource.limits|node.limit|timed?.?out|in time|something went wrong", re.IGNORECASE
)
_LASTING = re.compile(r"NOT_FOUND|FORBIDDEN|INSUFFICIENT_SCOPES")
_SERVER_FAULT = re.compile(r"INTERNAL|SERVICE_UNAVAILABLE")


class _Fault(Enum):
    RATE_LIMIT = auto()
    TOO_HEAVY = auto()
    NO_ANSWER = auto()
    REFUSED = auto()


_MESSAGES = {
    _Fault.RATE_LIMIT: ("GitHub's rate limit is spent", "Try again later."),
    _Fault.TOO_HEAVY: ("GitHub could not answer, even for a small page", "Try again later."),
    _Fault.NO_ANSWER: ("GitHub gave no whole answer", "Check the network, and try again."),
    _Fault.REFUSED: ("GitHub refused the query", "Check `repo`, and `gh auth status`."),
}


@dataclass(frozen=True)
class _Reply:
    status: int
    """The HTTP status, or 0 if no response arrived."""
    headers: Mapping[str, str] = field(default_factory=dict)
    data: Any = None
    """The GraphQL data, or None if there were errors, since data that comes with them is partial.
    """
    errors: str = ""
    """The types and messages of GraphQL's errors."""
    said: str = ""
    """The error text to show: GraphQL's errors, GitHub's message, or what `gh` printed."""

    @property
    def fault(self) -> _Fault:
        if _LASTING.search(self.errors):
            return _Fault.REFUSED
        if self.status == 429 or "retry-after" in self.headers or _RATE_LIMIT.search(self.said):
            return _Fault.RATE_LIMIT
        if self.status in (502, 504) or _TOO_HEAVY.search(self.errors):
            return _Fault.TOO_HEAVY
        is_cut_off = self.status in (0, 200) and not self.errors
        if is_cut_off or self.status >= 500 or _SERVER_FAULT.search(self.errors):
            return _Fault.NO_ANSWER
        return _Fault.REFUSED


class GraphQl:
    """Runs one paged query with retries. Pages shrink after a failure and slowly grow back."""

    def __init__(self, query_for: Callable[[int], str]) -> None:
        self._query_for = query_for
        self._page_size = _LARGEST_PAGE
        self._n_answered = 0

    def data(self, variables: Mapping[str, object]) -> Any:
        """Fetch one page, waiting out rate limits and retrying other temporary failures."""
        failures: Counter[_Fault] = Counter()
        while not (reply := _call(self._query_for(self._page_size), variables)).data:
            fault = reply.fault
            wait_s = 2.0 ** failures[fault]
            # A "too heavy" failure uses up an attempt only once the page cannot shrink further.
            failures[fault] += fault is not _Fault.TOO_HEAVY or self._page_size == 1
            if fault is _Fault.RATE_LIMIT:
                wait_s = _stated_wait_s(reply, otherwise=_SECONDARY_WAIT_S * wait_s)
            if fault is _Fault.REFUSED or failures[fault] == ATTEMPTS or wait_s > _LONGEST_WAIT_S:
                raise EvhError(*_MESSAGES[fault], detail=reply.said[:500])
            if fault is _Fault.RATE_LIMIT:
                print(f"GitHub's rate limit is spent: waiting {wait_s:.0f} s.", file=sys.stderr)
            else:
                self._page_size, self._n_answered = max(self._page_size // 2, 1), 0
            time.sleep(wait_s)
        self._n_answered += 1
        if self._n_answered % _PAGES_BEFORE_GROWING == 0:
            self._page_size = min(self._page_size * 2, _LARGEST_PAGE)
        return reply.data


def _call(query: str, variables: Mapping[str, object]) -> _Reply:
    try:
        # The body is sent as JSON, since `-F` would turn a repository named 2048 into a number.
        done = subprocess.run(
            ["gh", "api", "graphql", "--include", "--input", "-"],
            input=json.dumps({"query": query, "variables": variables}),
            env={name: value for name, value in os.environ.items() if name not in _COLOUR},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_S,
            check=False,
        )
    except FileNotFoundError:
        remedy = "Install GitHub's command line, and run `gh auth login`."
        raise EvhError("the github importer needs `gh`, which is not on PATH", remedy) from None
    except subprocess.TimeoutExpired:
        return _Reply(0, said=f"`gh` gave no answer within {_TIMEOUT_S} s")
    status, headers, body = _parse(done.stdout)
    if done.returncode == _NOT_LOGGED_IN or status == 401:
        raise EvhError("`gh` is not logged in", "Run `gh auth login`, or set GH_TOKEN.")
    errors = "; ".join(dict.fromkeys(map(_error_text, body.get("errors") or [])))
    data = None if done.returncode or errors else body.get("data")
    said = errors or str(body.get("message") or done.stderr.strip())
    return _Reply(status, headers, data, errors, said)


def _parse(output: str) -> tuple[int, dict[str, str], dict[str, Any]]:
    head = _HEAD.match(output)
    pairs = (line.partition(":") for line in (head[0].split("\n")[1:] if head else []))
    headers = {name.lower(): value.strip() for name, _, value in pairs}
    try:
        body = json.loads(output[head.end() if head else 0 :])
    except (ValueError, RecursionError):
        body = None
    return int(head[1]) if head else 0, headers, body if isinstance(body, dict) else {}


def _error_text(error: object) -> str:
    if not isinstance(error, dict):
        return str(error)
    return ": ".join(str(error[key]) for key in ("type", "message") if error.get(key))


def _stated_wait_s(reply: _Reply, otherwise: float) -> float:
    """Return the seconds that GitHub asks a rate-limited client to wait, or else `otherwise`.

    Every reply gives the time of the hourly reset, but only the primary rate limit has to wait for
    it.
    """
    retry_after, reset = (reply.headers.get(n, "") for n in ("retry-after", "x-ratelimit-reset"))
    if retry_after.isdecimal():
        return float(retry_after)
    left = reply.headers.get("x-ratelimit-remaining", "0")
    # The primary limit also refuses a query that costs more than the few points that are left.
    is_low = left.isdecimal() and int(left) < _FEW_POINTS and "secondary" not in reply.said.lower()
    if reset.isdecimal() and (is_low or reply.headers.get("x-ratelimit-remaining") == "0"):
        return max(0.0, float(reset) - time.time()) + 1
    return otherwise
