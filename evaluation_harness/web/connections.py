"""Makes HTTP connections, direct or through a proxy, whose reads all share one deadline."""

from __future__ import annotations

import http.client
import io
import socket
import time
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import connection, exceptions
from urllib3.util import Url, parse_url

from evaluation_harness.errors import EvhError

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")

deadline: ContextVar[float] = ContextVar("deadline")
"""The `time.monotonic` time by which this thread's request must be over."""


def check_url(url: str) -> Url:
    """Parse an http or https URL, or raise. The error does not quote it, as it may hold a key."""
    with suppress(exceptions.LocationParseError):
        parts = parse_url(url)
        if parts.scheme in ("http", "https") and parts.host:
            return parts
    raise EvhError("this is not a web address", "Write it as `https://host/path` or `http://…`.")


def new_pool(url: Url, connections: int) -> urllib3.PoolManager:
    """Return a connection pool for this URL, through the environment's proxy if one applies."""
    proxy = getproxies().get(url.scheme or "")
    if not proxy or url.host in _LOOPBACK or proxy_bypass(url.netloc or ""):
        pool = urllib3.PoolManager(maxsize=connections)
    else:
        address = check_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
        pool = urllib3.ProxyManager(address.url, maxsize=connections, proxy_headers=login)
    pool.pool_classes_by_scheme = {"http": _HttpPool, "https": _HttpsPool}
    return pool


def time_left() -> float:
    """Return the seconds until this thread's deadline. Raise TimeoutError if it has passed."""
    if (left := deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError
    return left


class _DeadlineReader(io.RawIOBase):
    """A socket reader that limits each read to the time left before the deadline.

    A socket's own time-out restarts with each byte, so a server that sends slowly would never reach
    it.
    """

    def __init__(self, sock: socket.socket, stream: io.RawIOBase) -> None:
        self._sock = sock
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(time_left())
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **keywords: Any) -> None:
        super().__init__(sock, *arguments, **keywords)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()))


class _HttpConnection(connection.HTTPConnection):
    response_class = _Response


class _HttpsConnection(connection.HTTPSConnection):
    response_class = _Response


class _HttpPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _HttpConnection


class _HttpsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _HttpsConnection
