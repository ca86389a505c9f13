"""Builds the `System` that an arm's settings describe, and checks those settings.

Each kind of system is imported only if it is used.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pydantic import JsonValue

from evaluation_harness.store.arms import Arm, ArmChat
from evaluation_harness.store.prompts import Prompts
from evaluation_harness.store.rows import Entry
from evaluation_harness.systems.checking import (
    check_chat,
    check_http,
    check_recorded,
    check_timeout,
)
from evaluation_harness.systems.http_params import check_params
from evaluation_harness.systems.system import System
from evaluation_harness.usercode import Watch


def build_system(
    watch: Watch, arm: Arm, environment: Mapping[str, str], entries: Sequence[Entry] = ()
) -> System:
    """Build the system for an arm.

    A callable is imported here, so call this inside `watch`. A recorded arm needs `entries`.
    """
    if arm.system.http:
        from evaluation_harness.systems.http import HttpSystem

        return HttpSystem(arm.system.http, arm.params, arm.concurrency, environment)
    if chat := chat_of(arm):
        from evaluation_harness.systems.chat import ChatSystem

        return ChatSystem(chat, arm.concurrency, environment)
    if arm.system.recorded:
        from evaluation_harness.systems.recorded import RecordedSystem

        return RecordedSystem(watch.project, arm.system.recorded, entries)
    from evaluation_harness.systems.function import FunctionSystem

    return FunctionSystem(watch, arm)


def check_arm(arm: Arm, inputs: Collection[JsonValue]) -> None:
    """Refuse settings that would be ignored, or that do not fit a dataset's inputs.

    This needs no API key and runs no user code. With no inputs, it checks the settings alone.
    """
    check_timeout(arm)
    if chat := chat_of(arm):
        check_chat(chat)
        Prompts(chat).check(inputs)
    elif http := arm.system.http:
        check_http(http, arm.params)
        check_params(http, arm.params, inputs)
    elif arm.system.recorded:
        check_recorded(arm)


def chat_of(arm: Arm) -> ArmChat | None:
    """Return the arm's chat settings, if any, with the arm's `params` merged into the chat's."""
    chat = arm.system.chat
    return chat and chat.model_copy(update={"params": {**chat.params, **arm.params}})
