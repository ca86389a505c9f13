"""Finds outputs of format 1 runs that may be wrong, because of how evh then called servers.

Format 1 runs were written by the first release of evh.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from pydantic import JsonValue

from evaluation_harness.store.arms import Arm, ArmChat, Chat, System
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.store.placeholders import UnfilledError, unescaped
from evaluation_harness.store.prompts import Prompts, can_fill, input_text
from evaluation_harness.store.rows import OutputRow, is_broken_off, is_filtered

_OLD_PLACEHOLDER = re.compile(r"\{\{ *input *\}\}|\{(\w[\w.-]*)\}")
_HOLDS_SCHEMA = re.compile(r"schema|parameters|guided_.*")
_SCHEMA_KEYWORDS = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "$ref"}


def without_escapes(system: System) -> System:
    """Return the system with the backslash escapes removed from its prompts.

    That is how its file read in the first release, before escapes were added to keep the prompts
    the same.
    """
    if not (chat := system.chat):
        return system
    prompts = {
        "prompt": unescaped(chat.prompt),
        "system_prompt": chat.system_prompt and unescaped(chat.system_prompt),
    }
    return system.model_copy(update={"chat": chat.model_copy(update=prompts)})


def request_fault(
    arm: Arm, read_inputs: Callable[[], Collection[JsonValue]], chat_then: Chat | None = None
) -> str | None:
    """Say how a format 1 run's requests differed from what the arm's file asks for, if they did.

    Pass `chat_then` if the prompts were written differently at the time of the run.
    """
    if arm.system.http and arm.params:
        return "an earlier evh did not send its `params`"
    if chat := arm.system.chat:
        if has_unsorted_schema({**chat.params, **arm.params}):
            return "an earlier evh sent its schema's keys in another order"
        if _was_filled_wrongly(chat, chat_then or chat, read_inputs):
            return "an earlier evh did not fill its prompt as it is written"
    return None


def is_wrong_row(arm: Arm, row: OutputRow) -> bool:
    """Return whether a format 1 row stores a server's failure, or an altered answer, as OK."""
    if row["status"] != "OK":
        return False
    system, artifacts = arm.system, row.get("artifacts", {})
    reason = str(artifacts.get("finish_reason"))
    if system.chat and (is_broken_off(reason) or is_filtered(reason)):
        return True
    has_variables = (
        system.chat.api_key_env if system.chat else system.http and system.http.variables
    )
    return bool(has_variables) and b"[redacted]" in canonical_json([row.get("output"), artifacts])


def has_unsorted_schema(value: JsonValue, key: str = "") -> bool:
    """Return whether the params hold a schema whose keys are not in sorted order.

    Sorting those keys changes the order in which a model writes its answer.
    """
    if isinstance(value, dict):
        is_sketch = _HOLDS_SCHEMA.fullmatch(key) and _SCHEMA_KEYWORDS.isdisjoint(value)
        if (key == "properties" or is_sketch) and list(value) != sorted(value):
            return True
        return any(has_unsorted_schema(member, name) for name, member in value.items())
    return isinstance(value, list) and any(map(has_unsorted_schema, value))


def _was_filled_wrongly(
    chat: ArmChat, then: Chat, read_inputs: Callable[[], Collection[JsonValue]]
) -> bool:
    texts = [text for text in (then.system_prompt, then.prompt) if text is not None]
    prompts = Prompts(chat)
    # Most prompts come out alike whatever the input is, and then no input is read.
    names = {one.name for one in prompts.placeholders if '"' not in one.name}
    names |= {found[1] for text in texts for found in _OLD_PLACEHOLDER.finditer(text) if found[1]}
    for item_input in [""] if names <= {"input"} else read_inputs():
        sent = [_filled_as_then(text, item_input) for text in texts]
        try:
            # An input that filled nothing was not sent at all.
            if sent != texts and sent != [one["content"] for one in prompts.messages(item_input)]:
                return True
        except UnfilledError:
            return True
    return False


def _filled_as_then(text: str, item_input: JsonValue) -> str:
    def fill(found: re.Match[str]) -> str:
        name = found[1] or "input"
        return input_text(item_input, name) if can_fill(item_input, name) else found[0]

    return _OLD_PLACEHOLDER.sub(fill, text)
