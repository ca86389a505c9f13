"""The client for an OpenAI-compatible chat endpoint, which both chat arms and judges use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evaluation_harness.environment import read_secret
from evaluation_harness.store.arms import Chat
from evaluation_harness.systems.chat_address import ChatAddress
from evaluation_harness.systems.checking import check_chat
from evaluation_harness.systems.completions import ChatReply, raise_reported_error, read_completion
from evaluation_harness.systems.secrets import environment_for, key_variable
from evaluation_harness.web import client as web

_PATH = "/chat/completions"


class ChatClient:
    """Sends messages to one chat model. It is safe to share between threads.

    Building one raises EvhError if the settings are wrong or the API key is missing.
    """

    def __init__(
        self, chat: Chat, *, connections: int = 8, environment: Mapping[str, str] | None = None
    ) -> None:
        check_chat(chat)
        environment = environment_for(chat) if environment is None else environment
        address = ChatAddress(chat, environment)
        path = (address.url.path or "").rstrip("/").removesuffix(_PATH) + _PATH
        key = chat.api_key_env and read_secret(key_variable(chat.api_key_env), environment)
        self._chat = chat.model_copy(update={"model": address.model})
        self._url = address.url._replace(path=path).url
        self._web = web.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            credentials=[*address.credentials, *([key] if key else [])],
            unquoted=address.secrets,
            timeout_s=chat.timeout_s,
            connections=connections,
        )

    def complete(self, messages: Sequence[Mapping[str, object]]) -> ChatReply:
        """Send messages, each `{"role": …, "content": …}`, and return the model's reply.

        Every failure is raised as a `web.WebError`.
        """
        request = {"model": self._chat.model, **self._chat.params, "messages": list(messages)}
        # Never stream: a broken stream loses its usage, and nobody watches the words arrive.
        request.pop("stream", None)
        request.pop("stream_options", None)
        body = web.json_body(request)
        reply = web.retrying(lambda: self._attempt(body))
        # A server repeats the model's name, which is no part of the answer.
        reply = replace(reply, served_model=self._web.redacted(reply.served_model))
        self._web.refuse_echo(vars(reply))
        return reply

    def _attempt(self, body: bytes) -> ChatReply:
        reply = self._web.request_once("POST", self._url, body=body)
        completion = self._web.json(reply)
        try:
            raise_reported_error(completion, self._web.excerpt)
            return read_completion(completion, self._chat, reply.elapsed_ms)
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise web.WebError("not a chat completion", self._web.excerpt(reply.body)) from None
