"""An OpenAI-compatible chat endpoint, for chat arms and for judges."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from evaluation_harness import web
from evaluation_harness.connections import check_url
from evaluation_harness.environment import read_secret
from evaluation_harness.store.arms import Chat
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.systems.secrets import key_variable
from evaluation_harness.systems.system import amount, token_count

_PATH = "/chat/completions"


@dataclass(frozen=True)
class ChatReply:
    text: str | None
    """None if the model wrote nothing: it refused, called a tool, or spent its tokens thinking."""
    tool_calls: JsonValue
    finish_reason: str | None
    served_model: str
    """The model that the server says answered; the one asked for, if it does not say."""
    tokens_in: int | None
    tokens_out: int | None
    cost_usd: float | None
    latency_ms: float


class ChatClient:
    """Safe to share between threads. Building it raises EvhError for a bad address or no key."""

    def __init__(
        self, chat: Chat, *, connections: int = 8, environment: Mapping[str, str] = os.environ
    ) -> None:
        address = check_url(chat.base_url)
        path = (address.path or "").rstrip("/").removesuffix(_PATH) + _PATH
        key = chat.api_key_env and read_secret(key_variable(chat.api_key_env), environment)
        self._chat = chat
        self._url = address._replace(path=path).url
        self._web = web.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            secrets=[key] if key else [],
            timeout_s=chat.timeout_s,
            connections=connections,
        )

    def complete(self, messages: Sequence[Mapping[str, str]]) -> ChatReply:
        """Send `[{"role": …, "content": …}]`. Every failure is a `web.WebError`."""
        request = {"model": self._chat.model, **self._chat.params, "messages": list(messages)}
        # A broken stream loses its usage, and nobody is watching the words arrive.
        request.pop("stream", None)
        request.pop("stream_options", None)
        reply = self._web.request("POST", self._url, body=canonical_json(request))
        try:
            return self._read(self._web.json(reply), reply.elapsed_ms)
        except (LookupError, TypeError, AttributeError, UnicodeError):
            detail = self._web.excerpt(reply.body)
            raise web.WebError("not a chat completion", detail) from None

    def _read(self, completion: Any, latency_ms: float) -> ChatReply:
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        # Cached and reasoning tokens are parts of these totals, so they are not added.
        tokens_in = token_count(usage.get("prompt_tokens"))
        tokens_out = token_count(usage.get("completion_tokens"))
        price = self._chat.price_per_mtok
        cost_usd = price.of(tokens_in, tokens_out) if price else None
        return ChatReply(
            text=_text(choice["message"].get("content")),
            tool_calls=choice["message"].get("tool_calls") or None,
            finish_reason=_text(choice.get("finish_reason")),
            served_model=_text(completion.get("model")) or self._chat.model,
            tokens_in=tokens_in,
            tokens_out=tokens_out,
            cost_usd=amount(usage.get("cost")) if cost_usd is None else cost_usd,
            latency_ms=round(latency_ms, 3),
        )


def _text(content: Any) -> str | None:
    """Some servers send a list of parts. Half of a character, cut by a token limit, becomes `?`."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return None if content is None else str.encode(content, errors="replace").decode()
