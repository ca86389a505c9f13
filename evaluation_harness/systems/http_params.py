"""Puts an `http` arm's `params` in the request: in the body's object, or else in the URL."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from urllib.parse import parse_qs, urlencode, urlsplit

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import Http
from evaluation_harness.store.conditions import value_text

Params = Mapping[str, JsonValue]


def request_for(http: Http, params: Params, item_input: JsonValue) -> tuple[str, JsonValue]:
    """Return the URL and the body of the request for one item."""
    if not params:
        return http.url, item_input
    if isinstance(item_input, dict) and http.method != "GET":
        return http.url, {**item_input, **params}
    address = urlsplit(http.url)
    pairs = [(key, value_text(one)) for key, value in params.items() for one in _members(value)]
    query = "&".join(filter(None, [address.query, urlencode(pairs)]))
    return address._replace(query=query).geturl(), item_input


def check_params(http: Http, params: Params, inputs: Collection[JsonValue]) -> None:
    """Refuse `params` that cannot be sent in a single, unambiguous way with these inputs."""
    if not params or not inputs:
        return
    objects = [one for one in inputs if isinstance(one, dict)]
    if http.method == "GET" or not objects:
        _check_query(http.url, params)
    elif len(objects) < len(inputs):
        raise EvhError(
            "`params` cannot be sent in one way, because only some of the inputs are objects",
            "Write them in the query of `url`.",
        )
    for key in params:
        if any(key in one for one in objects):
            raise EvhError(f"`params.{key}` is also a key of the items' input", "Rename one.")


def _check_query(url: str, params: Params) -> None:
    in_url = parse_qs(urlsplit(url).query, keep_blank_values=True)
    for key, value in params.items():
        if key in in_url:
            raise EvhError(f"`params.{key}` is also in the query of `url`", "Remove one.")
        if value == [] or not all(isinstance(one, str | int | float) for one in _members(value)):
            raise EvhError(
                f"`params.{key}` cannot be written in the address, where `params` go when the "
                "method is GET or the input is not an object",
                "Give it text, a number, true, false, or a list of these.",
            )


def _members(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else [value]
