"""From an arm's file to something to call. Each kind is imported only if it is used."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pydantic import JsonValue

from evaluation_harness.store.arms import Arm, Chat
from evaluation_harness.store.rows import Entry
from evaluation_harness.systems.prompts import Prompts
from evaluation_harness.systems.system import System
from evaluation_harness.usercode import Watch


def build_system(
    watch: Watch, arm: Arm, environment: Mapping[str, str], entries: Sequence[Entry] = ()
) -> System:
    """A callable is imported here, so build it inside `watch`. A recorded arm needs `entries`."""
    if arm.system.http:
        from evaluation_harness.systems.http import HttpSystem

        return HttpSystem(arm.system.http, arm.concurrency, environment)
    if chat := chat_of(arm):
        from evaluation_harness.systems.chat import ChatSystem

        return ChatSystem(chat, arm.concurrency, environment)
    if arm.system.recorded:
        from evaluation_harness.systems.recorded import RecordedSystem

        return RecordedSystem(watch.project, arm.system.recorded, entries)
    from evaluation_harness.systems.function import FunctionSystem

    return FunctionSystem(watch, arm)


def check_arm(arm: Arm, inputs: Collection[JsonValue]) -> None:
    """Refuse settings that do not fit a dataset's inputs. This needs no key and runs no code."""
    if arm.system.chat:
        Prompts(arm.system.chat).check(inputs)


def chat_of(arm: Arm) -> Chat | None:
    """The arm's chat settings, with its own `params` joined to those of the request."""
    chat = arm.system.chat
    return chat and chat.model_copy(update={"params": {**chat.params, **arm.params}})
