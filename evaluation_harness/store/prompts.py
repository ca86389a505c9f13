"""A chat arm's messages: its prompts, filled from an item's input."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import partial

from pydantic import JsonValue

from evaluation_harness.dotted import at_path
from evaluation_harness.errors import EvhError
from evaluation_harness.store.arms import Chat
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.placeholders import Placeholder, Template
from evaluation_harness.store.prompt_files import place_in
from evaluation_harness.text.spelling import suggest

_AFTER_BACKSLASH = re.compile(r"\\(?P<command>[A-Za-z]*)\{(?P<name>[^{}\\\n]+)\}")


class Prompts:
    def __init__(self, chat: Chat) -> None:
        texts = {"system": chat.system_prompt, "user": chat.prompt}
        self._chat = chat
        self._text = "\n".join(filter(None, texts.values()))
        self._templates = {role: Template(text) for role, text in texts.items() if text is not None}
        self.placeholders = list(
            dict.fromkeys(found for one in self._templates.values() for found in one.placeholders)
        )

    def messages(self, item_input: JsonValue) -> list[dict[str, str]]:
        """The messages to send. Raises UnfilledError if the input lacks a key that they name."""
        text_of = partial(input_text, item_input)
        return [
            {"role": role, "content": template.fill(text_of)}
            for role, template in self._templates.items()
        ]

    def check(self, inputs: Collection[JsonValue]) -> None:
        """Refuse prompts that are wrong for the whole dataset, and not just for an item."""
        is_used = False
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

    def _at(self, placeholder: Placeholder, fault: EvhError) -> EvhError:
        chat, written = self._chat, placeholder.written
        if placeholder in self._templates["user"].placeholders:
            return place_in(chat.prompt_file, chat.prompt, written, fault)
        return place_in(chat.system_prompt_file, chat.system_prompt or "", written, fault)

    def _why_unfilled(self, inputs: Collection[JsonValue]) -> str | None:
        """What to write, if braces that look like a placeholder are sent as they are."""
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
    """The text that a placeholder's name stands for. Raises LookupError if the input lacks it."""
    if name == "text" and isinstance(item_input, str):
        return item_input
    return value_text(input_part(item_input, name))


def input_part(item_input: JsonValue, name: str) -> JsonValue:
    """`input` is the whole, and may start a dotted path. Raises LookupError if nothing is there."""
    part: JsonValue = item_input
    if name != "input":
        try:
            part = at_path(item_input, name.removeprefix("input."))
        except LookupError:
            # The input's own key may start with that word, as OpenInference's `input.value` does.
            part = at_path(item_input, name)
    return part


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
