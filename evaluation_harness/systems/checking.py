"""Refuses, before any call, an arm's settings that would be ignored or sent wrongly."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import VARIABLE, Arm, Chat, Http
from evaluation_harness.store.placeholders import Template

_MISWRITTEN_VARIABLE = re.compile(r"\$\{|\A\$[A-Za-z_]")


def check_timeout(arm: Arm) -> None:
    system = arm.system
    remote = system.chat or system.http
    if remote and "timeout_s" in system.model_fields_set and system.timeout_s != remote.timeout_s:
        raise EvhError(f"`timeout_s` is given both in `{system.kind}` and beside it", "Keep one.")


def check_recorded(arm: Arm) -> None:
    given = {"params": arm.params, "timeout_s": "timeout_s" in arm.system.model_fields_set}
    if key := next((key for key, is_given in given.items() if is_given), None):
        raise EvhError(f"a `recorded` arm calls nothing, so it takes no `{key}`", "Remove it.")


def check_http(http: Http, params: Mapping[str, JsonValue]) -> None:
    _refuse_variables({"url": http.url}, params)
    if any(placeholder.is_certain for placeholder in Template(http.url).placeholders):
        raise EvhError("a placeholder in `url` is not filled", "The input is sent as the body.")


def check_chat(chat: Chat) -> None:
    """Refuse chat settings that would be ignored or sent wrongly, for an arm or a judge."""
    params = chat.params
    _refuse_variables({}, params)
    for key, text in {"base_url": chat.base_url, "model": chat.model}.items():
        if _MISWRITTEN_VARIABLE.search(VARIABLE.sub("x", text)):
            problem = f"a variable in `{key}` would be sent as it is written"
            raise EvhError(problem, "Write it as `${NAME}`. It takes no default value.")
    if params.get("model", chat.model) != chat.model:
        raise EvhError("`params.model` and `model` name two models", "Name it in `model` alone.")
    if "messages" in params:
        remedy = "Use `system_prompt` and `prompt`, or in an arm's `chat`, `messages: input`."
        raise EvhError("`params.messages` would not be sent", remedy)
    if params.get("n") not in (None, 1):
        raise EvhError(
            "`params.n` pays for replies of which only the first is read",
            "Remove it. For several answers to each item, give the arm `replicates`.",
        )


def _refuse_variables(texts: Mapping[str, str], params: Mapping[str, JsonValue]) -> None:
    keys = [key for key, text in texts.items() if VARIABLE.search(text)]
    keys += [f"params.{key}" for key, value in params.items() if VARIABLE.fullmatch(str(value))]
    if keys:
        raise EvhError(
            f"`${{…}}` is read in `headers`, `base_url` and `model`, and not in `{keys[0]}`",
            "Write the value out: it is part of what tells one system from another.",
        )
