"""GitHub's GraphQL API, through the `gh` program, which holds the login."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import Any

from evaluation_harness.errors import EvhError

ATTEMPTS = 4
_NOT_LOGGED_IN = 4
_SECONDARY_WAIT_S = 60
_LONGEST_WAIT_S = 3700
_TIMEOUT_S = 120
# Either would put colour codes into piped JSON.
_COLOUR = ("CLICOLOR_FORCE", "GH_FORCE_TTY")
_HEAD = re.compile(r"HTTP/\S+ (\d+).*?\n\n", re.DOTALL)


def graphql(query: str, variables: Mapping[str, object]) -> Any:
    """The reply's `data`. Data that comes with errors is partial, and is never used."""
    request = json.dumps({"query": query, "variables": variables})
    attempt = 1
    while True:
        done = _call(request)
        status, headers, reply = _parse(done.stdout)
        errors = [error for error in reply.get("errors") or [] if isinstance(error, dict)]
        if not done.returncode and not errors and reply.get("data"):
            return reply["data"]
        if done.returncode == _NOT_LOGGED_IN or status == 401:
            raise EvhError("`gh` is not logged in", "Run `gh auth login`, or set GH_TOKEN.")
        said = "; ".join(str(error.get("message")) for error in errors) or done.stderr.strip()
        kinds = {str(error.get("type")) for error in errors}
        is_limited = bool(kinds & {"RATE_LIMITED", "RATE_LIMIT"}) or "rate limit" in said.lower()
        wait_s = _wait_s(headers, attempt) if is_limited else 2.0 ** (attempt - 1)
        if attempt == ATTEMPTS or wait_s > _LONGEST_WAIT_S or not (is_limited or status >= 500):
            problem = "GitHub's rate limit is spent" if is_limited else "GitHub refused the query"
            remedy = "Try again later." if is_limited else "Check `repo`, and `gh auth status`."
            raise EvhError(problem, remedy, detail=said[:500])
        if is_limited:
            print(f"GitHub's rate limit is spent: waiting {wait_s:.0f} s.", file=sys.stderr)
        time.sleep(wait_s)
        attempt += 1


def _call(request: str) -> subprocess.CompletedProcess[str]:
    try:
        # The body goes in whole: `-F` would turn a repository named 2048 into a number.
        return subprocess.run(
            ["gh", "api", "graphql", "--include", "--input", "-"],
            input=request,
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
        raise EvhError(f"`gh` gave no answer within {_TIMEOUT_S} s", "Try again.") from None


def _parse(output: str) -> tuple[int, dict[str, str], dict[str, Any]]:
    head = _HEAD.match(output)
    pairs = (line.partition(":") for line in (head[0].split("\n")[1:] if head else []))
    headers = {name.lower(): value.strip() for name, _, value in pairs}
    try:
        reply = json.loads(output[head.end() if head else 0 :])
    except (ValueError, RecursionError):
        reply = None
    return int(head[1]) if head else 0, headers, reply if isinstance(reply, dict) else {}


def _wait_s(headers: Mapping[str, str], attempt: int) -> float:
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-reset", "").isdecimal():
        return max(0.0, float(headers["x-ratelimit-reset"]) - time.time()) + 1
    return _SECONDARY_WAIT_S * 2.0 ** (attempt - 1)
