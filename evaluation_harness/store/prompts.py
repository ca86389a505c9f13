"""Builds the messages that a chat arm sends, from its prompts and an item's input.

The prompts are filled from the input, and a conversation in the input is sent with them.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from pydantic import JsonValue
from pydantic_core import from_json

from evaluation_harness.dotted import at_path
from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import ArmChat
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.conversations import PREFILL_KEYS, to_request
from evaluation_harness.store.placeholders import Placeholder, Template
from evaluation_harness.store.prompt_files import place_in
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES, Transcript, TranscriptError
from evaluation_harness.text.phrasing import count
from evaluation_harness.text.spelling import suggest

_AFTER_BACKSLASH = re.compile(r"\\(?P<command>[A-Za-z]*)\{(?P<name>[^{}\\\n]+)\}")
_IS_ANSWERED = "the last message is the assistant's, which would hand the arm its answer"
_HAS_TOOLS = "the `tools` beside the messages would not be sent"
_REMEDIES = {
    _IS_ANSWERED: "Make the dataset with `--input 'COLUMN[:-1]' --label 'COLUMN[-1].content'`, or "
    "end the path in `[:-1]`.",
    _HAS_TOOLS: "Give `tools` in the arm's `params`, or name the list alone to send none. Tools "
    "that differ from item to item need a callable.",
}
_GIVE_MESSAGES = (
    'Name the part of the input that is a list such as [{"role": "user", "content": "Hello"}]. '
    "For an input that is plain text, use `prompt` in place of `messages`."
)


class Prompts:
    """A chat arm's system prompt and user prompt, parsed and ready to fill for each item."""

    def __init__(self, chat: ArmChat) -> None:
        texts = {"system": chat.system_prompt, "user": chat.user_prompt}
        self._chat = chat
        self._text = "\n".join(filter(None, texts.values()))
        self._templates = {role: Template(text) for role, text in texts.items() if text is not None}
        self.placeholders = list(
            dict.fromkeys(found for one in self._templates.values() for found in one.placeholders)
        )

    def messages(self, item_input: JsonValue) -> Transcript:
        """Return the messages to send for one item.

        Raises UnfilledError if the input lacks a key that the prompts name, and TranscriptError if
        it has no conversation where `messages` names one.
        """
        text_of, path = partial(input_text, item_input), self._chat.messages
        messages: Transcript = [
            {"role": role, "content": template.fill(text_of)}
            for role, template in self._templates.items()
        ]
        if path:
            at = int("system" in self._templates)
            messages[at:at] = self._conversation(item_input, path)
        return messages

    def check(self, inputs: Collection[JsonValue]) -> None:
        """Refuse prompts that are wrong for the whole dataset, and not just for an item."""
        if is_used := bool(self._chat.messages):
            self._check_conversations(inputs)
        for placeholder in self.placeholders:
            fills = {can_fill(item_input, placeholder.name) for item_input in inputs}
            if fills == {False} and placeholder.is_certain:
                raise self._at(placeholder, _unfilled(placeholder, "no item can fill", inputs))
            if fills == {True, False} and not placeholder.is_certain:
                fault = _unfilled(placeholder, "only some items can fill", inputs)
                raise self._at(placeholder, fault)
            if placeholder.is_certain and placeholder.is_doubled and placeholder.name != "input":
                # Jinja would fill these braces, and Python's format strings would not.
                fault = EvhError(
                    f"the prompt's `{placeholder.written}` could be a placeholder or plain text",
                    f"Write `{{{placeholder.name}}}` to fill it, "
                    f"or `\\{placeholder.written}` to send it as it is.",
                )
                raise self._at(placeholder, fault)
            is_used |= True in fills
        if inputs and not is_used:
            raise EvhError(
                "the prompt has no placeholder, so every item would be asked the same thing",
                self._why_unfilled(inputs)
                or "Write `{input}` where the item belongs, or `{key}` for one of its keys.",
                file=self._chat.prompt_file or "",
            )

    def _conversation(self, item_input: JsonValue, path: str) -> Transcript:
        try:
            given = _holder_of_messages(item_input, path)
        except LookupError:
            raise TranscriptError("the input has nothing at that path") from None
        messages, whole = to_request(given), _with_json_read(given)
        if isinstance(whole, dict) and whole.get("tools") and "tools" not in self._chat.params:
            raise TranscriptError(_HAS_TOOLS)
        if "user" in self._templates:
            return messages
        if all(message["role"] in INSTRUCTING_ROLES for message in messages):
            raise TranscriptError("it has no message to answer")
        last, continues = messages[-1], self._chat.params.get("continue_final_message")
        if last["role"] == "assistant" and not (continues or any(map(last.get, PREFILL_KEYS))):
            raise TranscriptError(_IS_ANSWERED)
        return messages

    def _check_conversations(self, inputs: Collection[JsonValue]) -> None:
        chat, path = self._chat, self._chat.messages or ""
        whole = ("input", path, f"input.{path}", path.removeprefix("input."))
        is_default = "prompt" in chat.model_fields_set and chat.user_prompt is None
        if is_default or any(one.name in whole for one in self.placeholders):
            raise EvhError(
                "a prompt would send again, as text, the conversation that `messages` sends",
                "Remove that prompt, or have it name only other keys of the input.",
            )
        faults = []
        for item_input in inputs:
            try:
                self._conversation(item_input, path)
            except TranscriptError as error:
                faults.append((str(error), item_input))
        if faults:
            why, first = faults[0]
            raise EvhError(
                f"`messages: {path}` gives no conversation to send for {len(faults):,} of "
                f"{count(len(inputs), 'item')}. In the first, {why}",
                _REMEDIES.get(why, _GIVE_MESSAGES),
                detail=f"Its input is: {value_text(first)[:200]}",
            )

    def _at(self, placeholder: Placeholder, fault: EvhError) -> EvhError:
        chat, written = self._chat, placeholder.written
        if placeholder in self._templates["user"].placeholders:
            return place_in(chat.prompt_file, chat.prompt, written, fault)
        return place_in(chat.system_prompt_file, chat.system_prompt or "", written, fault)

    def _why_unfilled(self, inputs: Collection[JsonValue]) -> str | None:
        """Return advice if braces that look like a placeholder are sent as plain text, or None."""
        for found in _AFTER_BACKSLASH.finditer(self._text):
            command, name = found["command"], found["name"]
            if not any(can_fill(item_input, name) for item_input in inputs):
                continue
            if command:
                cause = f"`{found[0]}` is taken for LaTeX, and sent as it is."
                return f"{cause} To fill it, write `\\{command}{{{{{name}}}}}`."
            cause = f"The backslash in `{found[0]}` makes it plain text."
            return f"{cause} For a backslash and then the value, write `\\{found[0]}`."
        return None


def input_text(item_input: JsonValue, name: str) -> str:
    """Return the text for a placeholder's name. Raises LookupError if the input lacks it."""
    if name == "text" and isinstance(item_input, str):
        return item_input
    return value_text(input_part(item_input, name))


def input_part(item_input: JsonValue, name: str) -> JsonValue:
    """Return the part of the input at a dotted path. Raises LookupError if nothing is there.

    The name `input` means the whole input, and may also start a path.
    """
    part: JsonValue = item_input
    if name != "input":
        try:
            part = at_path(item_input, name.removeprefix("input."))
        except LookupError:
            # The input's own key may start with that word, as OpenInference's `input.value` does.
            is_bracketed = name.startswith("input[") and not isinstance(item_input, dict)
            part = at_path(item_input, name.removeprefix("input") if is_bracketed else name)
    return part


def _holder_of_messages(item_input: JsonValue, path: str) -> JsonValue:
    """Return the part of the input at `path`, looking inside JSON text if necessary.

    A CSV cell holds its conversation as JSON text, and the path may lead into it.
    """
    try:
        return input_part(item_input, path)
    except LookupError:
        return input_part(_with_json_read(item_input), path)


def _with_json_read(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _with_json_read(member) for key, member in value.items()}
    if isinstance(value, str):
        with suppress(ValueError):
            value = from_json(value, allow_inf_nan=False)
    return value


def can_fill(item_input: JsonValue, name: str) -> bool:
    try:
        input_text(item_input, name)
    except LookupError:
        return False
    return True


def _unfilled(placeholder: Placeholder, fault: str, inputs: Collection[JsonValue]) -> EvhError:
    keys = {key for one in inputs if isinstance(one, dict) for key in one}
    written = placeholder.written
    return EvhError(
        f"{fault} the prompt's placeholder `{written}`",
        "Write `{input}` for the whole input, or `{key}` for one of its keys. "
        f"To send the braces as they are, write `\\{written}`.",
        detail=suggest(placeholder.name, {"input", *keys} - {placeholder.name}),
    )
