"""A `chat` arm: a prompt and a model."""

from __future__ import annotations

from collections.abc import Mapping

from evaluation_harness.store.arms import Chat
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.systems.chat_client import ChatClient
from evaluation_harness.systems.prompts import messages_for
from evaluation_harness.systems.system import Call, System, answered, failed
from evaluation_harness.web import WebError


class ChatSystem(System):
    def __init__(self, chat: Chat, connections: int, environment: Mapping[str, str]) -> None:
        self._chat = chat
        self._client = ChatClient(chat, connections=connections, environment=environment)

    def answer(self, call: Call) -> OutputRow:
        messages = messages_for(self._chat, call.input)
        if messages is None:
            return failed(call, "prompt not filled", "the input has no key that the prompt names")
        try:
            reply = self._client.complete(messages)
        except WebError as error:
            return failed(call, error.kind, error.detail)
        usage = {
            "cost_usd": reply.cost_usd,
            "latency_ms": reply.latency_ms,
            "tokens_in": reply.tokens_in,
            "tokens_out": reply.tokens_out,
            "served_model": reply.served_model,
        }
        if reply.text is None and reply.tool_calls is None:
            return failed(call, "no content", f"finish_reason: {reply.finish_reason}", **usage)
        artifacts: dict[str, object] = {"tool_calls": reply.tool_calls} if reply.tool_calls else {}
        if reply.finish_reason not in (None, "stop"):
            artifacts["finish_reason"] = reply.finish_reason
        return answered(call, reply.text, artifacts, **usage)
