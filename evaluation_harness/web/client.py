"""evh's HTTP client, with retries, a deadline for each whole request and a limit on reply size."""

from __future__ import annotations

import http.client
import io
import json
import random
import re
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, TypeVar
from urllib.parse import quote, urljoin

import urllib3
from urllib3 import exceptions
from urllib3.util import Url, parse_url

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_REPLY_BYTES, MIB
from evaluation_harness.web.connections import check_url, deadline, new_pool, time_left

ATTEMPTS = 4
FIRST_BACKOFF_S = 0.5
LONGEST_RETRY_AFTER_S = 120
REDACTED = "[redacted]"

# A shorter value, such as `1` or `prod`, is not a key, and may appear in ordinary replies.
_SHORTEST_KEY = 8
_MOST_REDIRECTS = 5
_QUOTED_CHARACTERS = 300
_CHUNK_BYTES = 64 * 1024

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\xa0-\xff]*")

T = TypeVar("T")


class WebError(EvhError):
    """A request failed. Its `kind` is safe to publish, and its `detail` holds no secret."""

    def __init__(
        self, kind: str, detail: str, *, status: int | None = None, wait_s: float | None = None
    ) -> None:
        remedy = "Check the address, the credentials and the server, then try again."
        super().__init__(f"the request failed: {kind}", remedy, detail=detail)
        self.kind = kind
        """The kind of failure, such as `timeout`, `connection failed` or `HTTP 503`.

        Others include `reply too large` and `reply not JSON`.
        """
        self.status = status
        self.wait_s = wait_s
        """The least number of seconds to wait before a retry. None if a retry is pointless."""


@dataclass(frozen=True)
class Reply:
    """A successful response, read to its end."""

    headers: Mapping[str, str]
    body: bytes
    elapsed_ms: float
    """How long the successful attempt took, without any earlier attempts."""


class Client:
    """An HTTP client that sends the same headers with every request. Threads may share it.

    `credentials`, `unquoted` and the headers' values are all kept out of errors. Any status outside
    2xx raises a `WebError`. Time-outs, failed connections, 408, 429 and 5xx get four attempts.
    """

    def __init__(
        self,
        *,
        headers: Mapping[str, str] | None = None,
        credentials: Collection[str] = (),
        unquoted: Collection[str] = (),
        timeout_s: float = 30,
        connections: int = 8,
    ) -> None:
        self._headers = _checked_headers(headers or {})
        self._secrets = _spellings([*credentials, *unquoted, *self._headers.values()])
        self._credentials = _spellings(one for one in credentials if len(one) >= _SHORTEST_KEY)
        self._timeout_s = min(timeout_s, 1e6)
        self._connections = connections
        self._pools: dict[tuple[object, ...], urllib3.PoolManager] = {}

    def request(
        self, method: str, url: str, *, body: bytes | None = None, max_bytes: int = MAX_REPLY_BYTES
    ) -> Reply:
        """Send a request with `body` as its JSON, retrying if need be, and read the whole reply."""
        return retrying(lambda: self.request_once(method, url, body=body, max_bytes=max_bytes))

    def request_once(
        self, method: str, url: str, *, body: bytes | None = None, max_bytes: int = MAX_REPLY_BYTES
    ) -> Reply:
        """Send a request without retries, for a caller that checks the reply inside `retrying`."""
        sink, started = io.BytesIO(), time.monotonic()
        headers = self._attempt(method, url, body, sink, max_bytes)
        return Reply(headers, sink.getvalue(), (time.monotonic() - started) * 1000)

    def download(self, url: str, file: IO[bytes], *, max_bytes: int) -> None:
        """Write a reply that may not fit in memory to `file`, which must be seekable."""
        retrying(lambda: self._attempt("GET", url, None, file, max_bytes))

    def json(self, reply: Reply) -> Any:
        """Parse the reply as JSON, without redacting it.

        Pass any part that is to be stored to `refuse_echo` first.
        """
        try:
            return json.loads(reply.body)
        except (ValueError, RecursionError):
            raise WebError("reply not JSON", self.excerpt(reply.body)) from None

    def refuse_echo(self, value: object) -> None:
        """Raise if the value contains one of the request's credentials.

        Such an answer cannot be stored as it is, and cannot be scored with a part cut out.
        """
        if self.redacted(value) != value:
            raise WebError(
                "credential in reply",
                "the reply repeats a credential of the request, so it was not stored. If that "
                "value is no secret, write it in the arm's file in place of its variable.",
            )

    def redacted(self, value: Any) -> Any:
        """Return a JSON value with `[redacted]` in place of each credential."""
        try:
            return _redacted(value, self._credentials)
        except RecursionError:
            raise WebError("reply too large", "it is nested too deeply") from None

    def excerpt(self, text: bytes | str) -> str:
        """Return the start of a server's text, with secrets redacted, for an error's detail."""
        if isinstance(text, bytes):
            text = text[:_CHUNK_BYTES].decode(errors="replace")
        return " ".join(_redacted(text, self._secrets).split())[:_QUOTED_CHARACTERS]

    def _attempt(
        self, method: str, url: str, body: bytes | None, sink: IO[bytes], max_bytes: int
    ) -> Mapping[str, str]:
        sink.seek(0)
        sink.truncate()
        deadline.set(time.monotonic() + self._timeout_s)
        try:
            response = self._open(method, url, body)
            try:
                if not 200 <= response.status < 300:
                    raise self._refusal(response)
                _copy(response, sink, max_bytes)
            finally:
                _release(response)
        except (exceptions.HTTPError, http.client.HTTPException, TimeoutError) as error:
            raise self._transport_failure(error) from None
        return response.headers

    def _open(self, method: str, url: str, body: bytes | None) -> urllib3.BaseHTTPResponse:
        """Send the request, follow redirects, and return the response unread.

        A request with headers or a body never follows a redirect to another server.
        """
        headers = urllib3.HTTPHeaderDict({"User-Agent": "evh"})
        if body is not None:
            headers["Content-Type"] = "application/json"
        headers.update(self._headers)
        origin = _origin(check_url(url))
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._pool(url).urlopen(
                method,
                url,
                body=body,
                headers=headers,
                timeout=time_left(),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            location = response.get_redirect_location()
            if not location or (body is not None and response.status not in (307, 308)):
                return response
            url = _join(url, location)
            is_private = body is not None or bool(self._headers)
            if not url or (is_private and _origin(parse_url(url)) != origin):
                return response
            _release(response)
        raise WebError("too many redirects", f"more than {_MOST_REDIRECTS}")

    def _pool(self, url: str) -> urllib3.PoolManager:
        parts = parse_url(url)
        if (origin := _origin(parts)) not in self._pools:
            self._pools.setdefault(origin, new_pool(parts, self._connections))
        return self._pools[origin]

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> WebError:
        status, said = response.status, ""
        with suppress(exceptions.HTTPError):
            said = self.excerpt(response.read(_CHUNK_BYTES))
        if location := response.get_redirect_location():
            said = f"redirected to {self.excerpt(location.partition('?')[0])}"
        wait_s = _retry_after(response) if may_pass(status, said) else None
        if wait_s is not None and wait_s > LONGEST_RETRY_AFTER_S:
            said, wait_s = f"the server asks for a wait of {wait_s:.0f} s. {said}", None
        return WebError(f"HTTP {status}", said, status=status, wait_s=wait_s)

    def _transport_failure(self, error: Exception) -> WebError:
        # urllib3 makes a refused connection a kind of time-out.
        timed_out = isinstance(error, exceptions.TimeoutError | TimeoutError)
        if (timed_out and not isinstance(error, exceptions.NewConnectionError)) or (
            time.monotonic() >= deadline.get()
        ):
            return WebError("timeout", f"no whole reply within {self._timeout_s:g} s", wait_s=0)
        cause = error.__cause__ or error.__context__ or error
        return WebError(
            "connection failed", self.excerpt(f"{type(cause).__name__}: {cause}"), wait_s=0
        )


def retrying(attempt: Callable[[], T]) -> T:
    """Repeat `attempt`, with jittered back-off, while it raises a temporary `WebError`."""
    for n_failed in range(ATTEMPTS - 1):
        try:
            return attempt()
        except WebError as error:
            if error.wait_s is None:
                raise
            backoff_s = FIRST_BACKOFF_S * 2**n_failed * random.uniform(0.5, 1)
            time.sleep(max(backoff_s, error.wait_s))
    return attempt()


def may_pass(status: int, said: str) -> bool:
    """Return whether a failure with this status may be temporary, and so is worth a retry."""
    # OpenAI answers 429 for an empty account too, which no wait will clear.
    return (status in (408, 429) or status >= 500) and "insufficient_quota" not in said


def json_body(value: object) -> bytes:
    """Encode a request's body as JSON, keeping the keys in their author's order.

    The order matters because a model fills in a schema in that order.
    """
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()


def _join(url: str, location: str) -> str:
    """Return the URL that a redirect leads to, or "" if that is not a web address."""
    try:
        return check_url(urljoin(url, location)).url
    except (EvhError, ValueError):
        return ""


def _origin(url: Url) -> tuple[object, ...]:
    return url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80)


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Return the headers with their values stripped, or raise if one has an invalid character.

    This is checked here because the standard library's error would quote the value.
    """
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or not _HEADER_VALUE.fullmatch(value.strip()):
            raise EvhError(
                f"the header {name!r} holds a character that HTTP does not allow",
                "Look for a space in its name, or a line break or non-Latin letter in its value.",
            )
    return {name: value.strip() for name, value in headers.items()}


def _spellings(secrets: Iterable[str]) -> list[str]:
    """Return each secret in every encoding in which a server might echo it, longest first."""
    spellings = set()
    for secret in filter(None, secrets):
        escaped = json.dumps(secret)[1:-1]
        spellings |= {secret, escaped, escaped.replace("/", "\\/"), quote(secret, safe="")}
    return sorted(spellings, key=len, reverse=True)


def _redacted(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, REDACTED)
    elif secrets and isinstance(value, list):
        return [_redacted(member, secrets) for member in value]
    elif secrets and isinstance(value, dict):
        return {_redacted(k, secrets): _redacted(member, secrets) for k, member in value.items()}
    return value


def _retry_after(response: urllib3.BaseHTTPResponse) -> float:
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return urllib3.Retry().parse_retry_after(value)
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


def _copy(response: urllib3.BaseHTTPResponse, sink: IO[bytes], max_bytes: int) -> None:
    size = 0
    while max(size, response.length_remaining or 0) <= max_bytes:
        if not (chunk := response.read(_CHUNK_BYTES)):
            return
        size += sink.write(chunk)
    raise WebError("reply too large", f"the limit is {max_bytes / MIB:g} MiB")


def _release(response: urllib3.BaseHTTPResponse) -> None:
    """Close a response, dropping its connection unless the reply was read to its end.

    A reply that was read to its end has already returned its connection to the pool.
    """
    response.close()
    response.release_conn()
