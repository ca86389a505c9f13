"""Parses a chat completion, allowing for the differences between OpenAI-compatible servers."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from evaluation_harness.reasoning import split_reasoning
from evaluation_harness.store.arms import Chat
from evaluation_harness.store.rows import is_at_token_limit, is_broken_off, is_filtered
from evaluation_harness.systems.system import amount, token_count
from evaluation_harness.web.client import WebError, may_pass

_PASSING_FAULT = re.compile(r"server.error|rate.limit|overloaded|time.?out|unavailable", re.I)
_LASTING_FAULT = re.compile(r"invalid|authentication|permission|not.found|quota", re.I)


@dataclass(frozen=True)
class ChatReply:
    """A chat model's reply and its usage, in one form for all servers."""

    text: str | None
    """The answer, without the reasoning. None if the model wrote none and was not cut short."""
    reasoning: str | None
    refusal: str | None
    """What the model said in place of an answer, if the server reports that separately."""
    tool_calls: JsonValue
    finish_reason: str | None
    cut_short: bool
    """Whether the model stopped at its token limit."""
    served_model: str
    """The model that answered, according to the server. If it does not say, the one asked for."""
    tokens_in: int | None
    tokens_cached: int | None
    """The part of `tokens_in` that the server read from its cache."""
    tokens_out: int | None
    """The number of output tokens, including reasoning tokens."""
    cost_usd: float | None
    latency_ms: float

    @property
    def is_filtered(self) -> bool:
        """Whether the server's content filter withheld the answer, or the end of it."""
        return is_filtered(self.finish_reason)


def raise_reported_error(completion: Any, excerpt: Callable[[str], str]) -> None:
    """Raise a `WebError` if the body of a successful response reports a failure.

    A gateway that has already sent HTTP 200 reports its provider's failure in this way.
    """
    choice = (completion.get("choices") or [{}])[0]
    if error := next(filter(_says_something, [completion.get("error"), choice.get("error")]), None):
        said = excerpt(error if isinstance(error, str) else json.dumps(error, ensure_ascii=False))
        code = str(error.get("code")) if isinstance(error, dict) else ""
        if re.fullmatch(r"[45]\d\d", code):
            is_passing = may_pass(int(code), said)
        else:
            is_passing = bool(_PASSING_FAULT.search(said) or not _LASTING_FAULT.search(said))
        raise WebError("error in reply", said, wait_s=0 if is_passing else None)
    if is_broken_off(reason := choice.get("finish_reason")):
        raise WebError("error in reply", f"finish_reason: {reason}", wait_s=0)
    if not completion["choices"]:
        raise WebError("no choices", "the reply's `choices` is empty", wait_s=0)


def read_completion(completion: Any, chat: Chat, latency_ms: float) -> ChatReply:
    """Parse a chat completion's JSON into a `ChatReply`.

    Raises LookupError, TypeError or AttributeError if the value is not a chat completion.
    """
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    finish_reason = _text(choice.get("finish_reason"))
    cut_short = is_at_token_limit(finish_reason)
    # A server may leave the message out when there is nothing in it.
    is_unfinished = cut_short or is_filtered(finish_reason)
    message = (choice.get("message") or {}) if is_unfinished else choice["message"]
    reasoning, text = _reasoning_and_answer(message)
    tokens_in, tokens_cached, tokens_out = _tokens(usage)
    price = chat.price_per_mtok
    cost_usd = price.of(tokens_in, tokens_out, tokens_cached or 0) if price else None
    return ChatReply(
        text=(text or "") if cut_short else text,
        reasoning=reasoning,
        refusal=_text(message.get("refusal")) or _parts(message.get("content"), "refusal"),
        tool_calls=message.get("tool_calls") or _legacy_calls(message),
        finish_reason=finish_reason,
        cut_short=cut_short,
        served_model=_text(completion.get("model")) or chat.model,
        tokens_in=tokens_in,
        tokens_cached=tokens_cached,
        tokens_out=tokens_out,
        cost_usd=amount(usage.get("cost")) if cost_usd is None else cost_usd,
        latency_ms=round(latency_ms, 3),
    )


def _legacy_calls(message: Any) -> JsonValue:
    """Return a `function_call`, the reply to a request with `functions`, as a list of calls."""
    call = message.get("function_call")
    return [{"type": "function", "function": call}] if _says_something(call) else None


def _says_something(given: object) -> bool:
    """Return whether an error or a call has any content. One with only empty fields has none."""
    return any(given.values()) if isinstance(given, dict) else bool(given)


def _reasoning_and_answer(message: Any) -> tuple[str | None, str | None]:
    content = message.get("content")
    text = _text(content)
    inline, answer = split_reasoning(text) if text else (None, text)
    fields = (message.get("reasoning_content"), message.get("reasoning"))
    apart = next((_text(field) for field in fields if field and isinstance(field, str)), None)
    found = filter(None, [apart, _parts(content, "thinking"), inline])
    return "\n\n".join(dict.fromkeys(found)) or None, answer


def _tokens(usage: Any) -> tuple[int | None, int | None, int | None]:
    """Return the number of input tokens, of cached input tokens, and of output tokens."""
    tokens_in = token_count(usage.get("prompt_tokens"))
    tokens_out = token_count(usage.get("completion_tokens"))
    cached = token_count(
        (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        or usage.get("prompt_cache_hit_tokens")
        or usage.get("cached_tokens")
    )
    if tokens_in is None:
        return None, None, tokens_out
    # OpenAI counts reasoning in `completion_tokens`. Gemini and xAI count it only in the total.
    total = token_count(usage.get("total_tokens"))
    reasoning = token_count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
    if total is not None and total > tokens_in + (tokens_out or 0):
        tokens_out = total - tokens_in
    elif total is None and reasoning and tokens_out is not None and reasoning > tokens_out:
        tokens_out += reasoning
    return tokens_in, min(cached, tokens_in) if cached else None, tokens_out


def _text(content: Any) -> str | None:
    """Return a content's text, joining its parts if the server sent a list.

    Half of a character, which a token limit can leave, becomes `?`.
    """
    if isinstance(content, list):
        return _parts(content, "text") or ""
    return None if content is None else str.encode(content, errors="replace").decode()


def _parts(content: Any, kind: str) -> str | None:
    """Return the text of the parts of one kind, or None if the content has no such parts."""
    parts = content if isinstance(content, list) else []
    return "".join(_text(p.get(kind)) or "" for p in parts if p.get("type") == kind) or None
