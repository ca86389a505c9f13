"""A client for Langfuse's public API: authentication, and paging by cursor or by page number."""

from __future__ import annotations

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from evaluation_harness.environment import read_secret
from evaluation_harness.errors import EvhError
from evaluation_harness.web.client import Client, WebError
from evaluation_harness.web.connections import check_url

_CLOUD = "https://cloud.langfuse.com"
# 100 is the most that scores and traces allow. Each size divides the one before it, so that paging
# by number can change size without losing its place.
_PAGE_SIZES = (100, 50, 25, 5, 1)
# 422 is the answer when the database runs out of time or memory; 504 and 524 are its proxies'.
_TOO_LARGE = (413, 422, 504, 524)


class Api:
    """A Langfuse API client, configured by the `LANGFUSE_*` environment variables."""

    def __init__(self) -> None:
        keys = [read_secret(f"LANGFUSE_{kind}_KEY", os.environ) for kind in ("PUBLIC", "SECRET")]
        base = os.environ.get("LANGFUSE_BASE_URL") or os.environ.get("LANGFUSE_HOST") or _CLOUD
        self._base = check_url(base.strip()).url.rstrip("/")
        login = b64encode(":".join(keys).encode()).decode()
        self._client = Client(
            headers={"Authorization": f"Basic {login}"}, credentials=[*keys, login], timeout_s=120
        )

    def get(self, route: str, parameters: Mapping[str, object]) -> Any:
        given = {key: value for key, value in parameters.items() if value not in (None, [])}
        url = f"{self._base}/api/public/{route}?{urlencode(given, doseq=True)}"
        reply = self._client.request("GET", url.removesuffix("?"))
        return self._client.redacted(self._client.json(reply))

    def by_cursor(self, route: str, parameters: Mapping[str, object]) -> Iterator[dict[str, Any]]:
        """Yield every row of a route that pages by cursor.

        A short or empty page need not be the last. Only a missing cursor marks the end.
        """
        cursor, limit = None, _PAGE_SIZES[0]
        while True:
            try:
                page = self.get(route, {**parameters, "limit": limit, "cursor": cursor})
            except WebError as error:
                limit = _smaller_page(limit, error)
                continue
            yield from page["data"]
            cursor, earlier = (page.get("meta") or {}).get("cursor"), cursor
            if not cursor:
                return
            if cursor == earlier:
                raise EvhError("Langfuse sent the same cursor twice", "Try again.")

    def by_number(self, route: str, parameters: Mapping[str, object]) -> Iterator[dict[str, Any]]:
        """Yield every row of a route that pages by page number."""
        offset, limit = 0, _PAGE_SIZES[0]
        while True:
            number = offset // limit + 1
            try:
                page = self.get(route, {**parameters, "limit": limit, "page": number})
            except WebError as error:
                limit = _smaller_page(limit, error)
                continue
            yield from page["data"]
            if not page["data"] or number >= page["meta"]["totalPages"]:
                return
            offset += limit


def is_too_large(error: WebError) -> bool:
    """Whether the reply's size may be why the request failed."""
    return error.status in _TOO_LARGE or error.kind in ("timeout", "reply too large")


def _smaller_page(limit: int, error: WebError) -> int:
    """Return the next smaller page size, or raise if a smaller page cannot help."""
    if not is_too_large(error):
        raise error
    if limit == _PAGE_SIZES[-1]:
        raise EvhError(
            f"Langfuse could not send even one row at a time: {error.kind}",
            "Narrow the query with `since`, `until` or `name`, or try again later.",
            detail=error.detail,
        )
    return _PAGE_SIZES[_PAGE_SIZES.index(limit) + 1]
