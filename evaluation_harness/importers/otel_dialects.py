"""Read a model call or a tool run from an OTLP span's attributes, in each convention in use.

The conventions (dialects) are OpenTelemetry's `gen_ai.input.messages`, the older `gen_ai.prompt.N`,
and OpenInference.
"""

from __future__ import annotations

import re
from typing import Any

from evaluation_harness.importers import otlp
from evaluation_harness.importers.span_messages import decoded, read_exchange, response_id_in
from evaluation_harness.importers.spans import Kind, Span, token_count
from evaluation_harness.importers.trace_outcome import FAILED
from evaluation_harness.store.message_parts import as_text
from evaluation_harness.tables.cells import parsed

Attributes = dict[str, Any]
_KIND = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type")
_MODEL_KINDS = ("chat", "text_completion", "generate_content", "completion", "llm")
_TOOL_KINDS = ("execute_tool", "tool")
_SIDE_KINDS = ("guardrail", "evaluator")
_SILENT_KINDS = ("embeddings", "embedding", "rerank", "reranker", "retrieval", "create_agent")
_MODEL = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
_IN = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUT = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
)
_INPUT = ("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input")
_OUTPUT = ("gen_ai.tool.call.result", "output.value", "traceloop.entity.output")
_TOOL = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name")
_HIDDEN = "__REDACTED__"
_NO_VALUE = re.compile(r"None|<[^<>]*(<\w+>[^<>]*)* at 0x[0-9A-Fa-f]+>")
"""Matches the repr that a Python decorator records for None, or for a stream or request object."""
_PART_TYPES = ("text", "input_text", "output_text", "image", "image_url", "tool_use", "tool_result")
_NUMBERED_MESSAGES = (
    "gen_ai.prompt.",
    "gen_ai.completion.",
    "llm.input_messages.",
    "llm.output_messages.",
)
_NUMBERED = re.compile(r"(\d+)\.(.+)", re.ASCII)


def read_span(written: dict[str, Any], attributes: Attributes) -> Span:
    """Convert an OTLP span and its decoded attributes to a `Span`."""
    events = {one.get("name"): otlp.attributes_of(one) for one in written.get("events") or ()}
    own = events.get("gen_ai.client.inference.operation.details", {}) | attributes
    said = _recorded(own)
    request = _messages(said, "gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages")
    response = _messages(said, "gen_ai.output.messages", "gen_ai.completion", "llm.output_messages")
    if isinstance(response, list) and _has_several_choices(said):
        response = response[:1]
    tokens_in, tokens_out = (token_count(_first(said, *keys)) for keys in (_IN, _OUT))
    kind = _kind(said, is_speaking=bool(request or response or tokens_in or tokens_out))
    given, gave = _first(said, *_INPUT), _first(said, *_OUTPUT)
    response_id = _text(said, "gen_ai.response.id")
    if kind == "model":
        response_id = response_id or response_id_in(gave)
        request, response, given, gave = request or given, response or gave, None, None
    elif kind != "tool":
        given, gave = (None if _is_no_value(one) else one for one in (given, gave))
    exchange = read_exchange(request, response, decoded(said.get("gen_ai.system_instructions")))
    # An SDK drops a span's attributes past its limit, and a long conversation is the usual cause.
    is_numbered = any(key.startswith(_NUMBERED_MESSAGES) for key in said)
    if is_numbered and int(written.get("droppedAttributesCount") or 0):
        exchange["prompt"], exchange["is_garbled"] = [], True
    name, end = str(written.get("name") or ""), int(written.get("endTimeUnixNano") or 0)
    named_tool = name.removeprefix("execute_tool ") if name.startswith("execute_tool ") else None
    return Span(
        id=otlp.id_of(written["spanId"]),
        parent=otlp.parent_of(written),
        name=name,
        kind=kind,
        start=otlp.nanoseconds(written["startTimeUnixNano"]),
        end=otlp.nanoseconds(end) if end else None,
        input=given if kind == "tool" else _sole_argument(_value(given, said, "input")),
        output=_value(gave, said, "output"),
        **exchange,
        tokens_in=tokens_in,
        tokens_out=tokens_out,
        model=_text(said, *_MODEL),
        response_id=response_id,
        tool=_text(said, *_TOOL) or named_tool,
        tool_call_id=_text(said, "gen_ai.tool.call.id", "tool.id", "tool_call.id"),
        error=_error(written, events.get("exception", {}) | said),
        is_side=any(one in _SIDE_KINDS for one in _named_kinds(said)),
    )


def _recorded(own: Attributes) -> Attributes:
    """Return the attributes that hold a value, without empty and redacted ones.

    OpenInference may redact the text of the numbered messages and still keep the whole request or
    response. The numbered messages are then dropped, so that the whole value is read instead.
    """
    said = {key: value for key, value in own.items() if value not in (None, "", _HIDDEN)}
    hidden = [key for key in own if own[key] == _HIDDEN and key.endswith((".content", ".text"))]
    for side in ("input", "output"):
        numbered = f"llm.{side}_messages."
        if f"{side}.value" in said and any(key.startswith(numbered) for key in hidden):
            said = {key: value for key, value in said.items() if not key.startswith(numbered)}
    return said


def _has_several_choices(said: Attributes) -> bool:
    """Whether a response's messages are alternatives. Each dialect shows this differently."""
    settings = decoded(said.get("llm.invocation_parameters"))
    asked = settings.get("n") if isinstance(settings, dict) else None
    n_choices = token_count(said.get("gen_ai.request.choice.count", asked)) or 1
    is_openai = "gen_ai.openai.api_base" in said
    return n_choices > 1 or (is_openai and "gen_ai.completion.1.finish_reason" in said)


def _first(said: Attributes, *keys: str) -> Any:
    return next((said[key] for key in keys if key in said), None)


def _text(said: Attributes, *keys: str) -> str | None:
    return None if (value := _first(said, *keys)) is None else as_text(value)


def _named_kinds(said: Attributes) -> list[str]:
    return [str(said[key]).lower() for key in (*_KIND, "traceloop.span.kind") if key in said]


def _kind(said: Attributes, *, is_speaking: bool) -> Kind:
    named = _named_kinds(said)
    if any(name in _TOOL_KINDS for name in named):
        return "tool"
    if any(name in _MODEL_KINDS for name in named):
        return "model"
    if not named:
        return "model" if is_speaking or _first(said, *_MODEL) else "other"
    return "agent" if is_speaking and named[0] not in _SILENT_KINDS else "other"


def _error(written: dict[str, Any], said: Attributes) -> str | None:
    if not otlp.has_failed(written):
        return None
    message = written["status"].get("message")
    return str(message or _first(said, "exception.message", "error.type") or FAILED)


def _value(recorded: Any, said: Attributes, side: str) -> Any:
    """Decode a span's input or output from JSON, unless it is plain text.

    OpenInference marks plain text with a MIME type. OpenLLMetry writes every value as JSON.
    """
    if f"{side}.value" not in said and f"traceloop.entity.{side}" in said:
        return parsed(recorded)
    return recorded if said.get(f"{side}.mime_type") == "text/plain" else decoded(recorded)


def _is_no_value(recorded: Any) -> bool:
    return isinstance(recorded, str) and bool(_NO_VALUE.fullmatch(recorded))


def _sole_argument(given: Any) -> Any:
    """Unwrap the arguments that a decorator recorded, if the function took exactly one."""
    match given:
        case {"args": list(args), "kwargs": dict(kwargs)} if len(args) + len(kwargs) == 1:
            return [*args, *kwargs.values()][0]
    return given


def _messages(said: Attributes, whole: str, numbered: str, open_inference: str) -> Any:
    """Return a call's input or output messages, in a form that `read_exchange` accepts."""
    if whole in said:
        return decoded(said[whole])
    role = "user" if numbered == "gen_ai.prompt" else "assistant"
    flat = _numbered(said, numbered) or [
        {key.removeprefix("message."): value for key, value in one.items()}
        for one in _numbered(said, open_inference)
    ]
    messages = [_message(one, role) for one in flat]
    # With content turned off, the roles may still be recorded.
    has_content = any(
        one.get(key) for one in messages for key in ("content", "tool_calls", "refusal")
    )
    return messages if has_content else said.get(numbered)


def _numbered(said: Attributes, prefix: str) -> list[Attributes]:
    """Rebuild the objects that were flattened into `PREFIX.0.KEY`, `PREFIX.1.KEY` and so on."""
    members: dict[int, Attributes] = {}
    prefix += "."
    for key, value in said.items():
        if key.startswith(prefix) and (found := _NUMBERED.fullmatch(key, len(prefix))):
            members.setdefault(int(found[1]), {})[found[2]] = value
    return [members[number] for number in sorted(members)]


def _message(flat: Attributes, role: str) -> dict[str, Any]:
    calls = [
        {
            "id": _first(one, "id", "tool_call.id"),
            "name": _first(one, "name", "function.name", "tool_call.function.name"),
            "arguments": _first(
                one, "arguments", "function.arguments", "tool_call.function.arguments"
            ),
        }
        for one in _numbered(flat, "tool_calls")
    ]
    if name := _first(flat, "function_call.name", "function_call_name"):
        arguments = _first(flat, "function_call.arguments", "function_call_arguments_json")
        calls.append({"name": name, "arguments": arguments})
    content = _first(flat, "content", "user") or list(map(_part, _numbered(flat, "contents")))
    if calls and content in ("null", "None"):
        content = None
    elif role == "user" and flat.get("role") != "tool" and _are_parts(parts := decoded(content)):
        content = parts
    if flat.get("role") == "thinking":
        return {"role": "assistant", "content": None, "tool_calls": [], "reasoning": content}
    kept: Attributes = {
        key: flat[key] for key in ("name", "tool_call_id", "refusal") if key in flat
    }
    return {"role": flat.get("role", role), "content": content or None, "tool_calls": calls, **kept}


def _part(flat: Attributes) -> dict[str, Any]:
    part = {key.removeprefix("message_content."): value for key, value in flat.items()}
    if "image.image.url" in part:
        return {"type": "image_url", "image_url": {"url": part["image.image.url"]}}
    if part.get("type") == "reasoning":
        return {"type": "thinking", "thinking": part.get("text", "")}
    return {"text": "", **part} if part.get("type") == "text" else part


def _are_parts(content: Any) -> bool:
    """Whether decoded content is a list of message parts, which OpenLLMetry writes as JSON text."""
    return isinstance(content, list) and any(
        isinstance(part, dict) and part.get("type") in _PART_TYPES for part in content
    )
