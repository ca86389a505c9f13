"""Langfuse's public API: its keys, and its two ways of paging."""

from __future__ import annotations

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any
from urllib.parse import urlencode

from evaluation_harness.connections import check_url
from evaluation_harness.environment import read_secret
from evaluation_harness.errors import EvhError
from evaluation_harness.web import Client, WebError

_CLOUD = "https://cloud.langfuse.com"
# The most that scores and traces allow; observations with their text must fit a 5 MB reply.
_PAGE = 100
_TOO_LARGE = 413


class Api:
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
        """A page may be short or empty and still not be the last: only its cursor says."""
        cursor, limit = None, _PAGE
        while True:
            try:
                page = self.get(route, {**parameters, "limit": limit, "cursor": cursor})
            except WebError as error:
                if error.status != _TOO_LARGE or limit == 1:
                    raise
                limit //= 2
                continue
            yield from page["data"]
            cursor, earlier = (page.get("meta") or {}).get("cursor"), cursor
            if not cursor:
                return
            if cursor == earlier:
                raise EvhError("Langfuse sent the same cursor twice", "Try again.")

    def by_number(self, route: str, parameters: Mapping[str, object]) -> Iterator[dict[str, Any]]:
        for number in count(1):
            page = self.get(route, {**parameters, "limit": _PAGE, "page": number})
            yield from page["data"]
            if not page["data"] or number >= page["meta"]["totalPages"]:
                return
