"""The system of a `chat` arm, which sends a prompt or a conversation to a chat model."""

from __future__ import annotations

from collections.abc import Mapping

from evaluation_harness.store.arms import ArmChat
from evaluation_harness.store.placeholders import UnfilledError
from evaluation_harness.store.prompts import Prompts
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.transcripts import TranscriptError
from evaluation_harness.systems.chat_client import ChatClient
from evaluation_harness.systems.completions import ChatReply
from evaluation_harness.systems.system import Call, System, answered, failed, with_transcript
from evaluation_harness.web.client import WebError


class ChatSystem(System):
    def __init__(self, chat: ArmChat, connections: int, environment: Mapping[str, str]) -> None:
        self._prompts = Prompts(chat)
        self._client = ChatClient(chat, connections=connections, environment=environment)

    def answer(self, call: Call) -> OutputRow:
        try:
            messages = self._prompts.messages(call.input)
            reply = self._client.complete(messages)
        except UnfilledError as error:
            return failed(call, "prompt not filled", f"the input has nothing for `{error}`")
        except TranscriptError as error:
            return failed(call, "no conversation", str(error))
        except WebError as error:
            return failed(call, error.kind, error.detail)
        row = _row_of(call, reply)
        kept = with_transcript(row, [*messages, _message_of(reply)])
        if "transcript" in kept and any(message["role"] == "assistant" for message in messages):
            kept = {**kept, "n_given": len(kept["transcript"]) - 1}
        # A reply that only calls tools has no text, and that of an earlier turn is not its answer.
        return {**kept, "output": row["output"]} if "output" in kept else kept


def _message_of(reply: ChatReply) -> dict[str, object]:
    return {
        "role": "assistant",
        "content": reply.text,
        "reasoning": reply.reasoning,
        "refusal": reply.refusal,
        "tool_calls": reply.tool_calls,
    }


def _row_of(call: Call, reply: ChatReply) -> OutputRow:
    """Turn a model's reply into a row.

    A refusal or a truncated reply is what the model did with the item, so it is scored and reused
    like any other answer.
    """
    usage = {
        "cost_usd": reply.cost_usd,
        "latency_ms": reply.latency_ms,
        "tokens_in": reply.tokens_in,
        "tokens_cached": reply.tokens_cached,
        "tokens_out": reply.tokens_out,
        "served_model": reply.served_model,
    }
    if reply.is_filtered and not reply.refusal:
        return failed(call, "content filter", f"finish_reason: {reply.finish_reason}", **usage)
    output = reply.text or reply.refusal or reply.text
    if output is None and reply.tool_calls is None:
        return failed(call, "no content", f"finish_reason: {reply.finish_reason}", **usage)
    beside = {
        "reasoning": reply.reasoning,
        "refusal": reply.refusal,
        "tool_calls": reply.tool_calls,
        "finish_reason": reply.finish_reason != "stop" and reply.finish_reason,
    }
    artifacts = {name: value for name, value in beside.items() if value}
    return answered(call, output, artifacts, cut_short=reply.cut_short or None, **usage)
