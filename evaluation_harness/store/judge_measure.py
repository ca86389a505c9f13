"""The `judge` measure's settings, by which its replies and validations are stored."""

from __future__ import annotations

import re
from functools import cache
from typing import Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from evaluation_harness.store.arms import Chat
from evaluation_harness.store.first_release import has_unsorted_schema
from evaluation_harness.store.measures import UNIT_RANGE, Ends, Range, Scored, key_order_of
from evaluation_harness.store.placeholders import Template, unescaped

JUDGE_PLACEHOLDERS = ("input", "output", "expected")


@cache
def _places_expected(*texts: str) -> bool:
    return any(one.name == "expected" for text in texts for one in Template(text).placeholders)


@cache
def _without_idle_escapes(text: str, *filled: str) -> str:
    """The text unescaped, with a mark wherever an escape keeps a name from being filled."""
    names = "|".join((*JUDGE_PLACEHOLDERS, *filled))
    needed = rf"(?<!\\)(?:\\\\)*\\(?=\{{+\s*(?:{names})\s*\}})"
    return unescaped(re.sub(needed, lambda found: f"\0{found[0]}", text))


class Judge(Scored):
    """A chat model grades each output: pass or fail, or a number if there is a `range`."""

    type: Literal["judge"]
    rubric: str = ""
    rubric_file: str | None = None
    """A file that holds `rubric`, by its path from the project's root."""
    chat: Chat
    range: Range | None = None
    needs_reference: bool | None = None
    """By default, true if the rubric or one of the chat's prompts holds `{expected}`."""
    concurrency: int = Field(default=8, ge=1, le=1024)

    _env: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def env(self) -> dict[str, str]:
        """The hash of each variable in its address and model. Reading a goal fills it."""
        return self._env

    def with_env(self, env: dict[str, str]) -> Self:
        judge = self.model_copy()
        judge._env = env
        return judge

    @model_validator(mode="after")
    def _has_a_rubric(self) -> Self:
        if "rubric" not in self.model_fields_set and self.rubric_file is None:
            raise ValueError("the key `rubric` is missing: give it, or `rubric_file`")
        return self

    @property
    def ends(self) -> Ends:
        return self.range or UNIT_RANGE

    @property
    def is_pass_fail(self) -> bool:
        return self.range is None

    @property
    def may_read_reference(self) -> bool:
        if self.needs_reference is None:
            return _places_expected(self.rubric, self.chat.prompt, self.chat.system_prompt or "")
        return self.needs_reference

    @property
    def key_order(self) -> str:
        return key_order_of(self.chat.params)

    def has_key_order(self, recorded: str | None) -> bool:
        if recorded is None:
            return not has_unsorted_schema(self.chat.params)
        return recorded == self.key_order

    def as_hashed(self) -> Self:
        r"""The judge with `\{id}` spelt `{id}`, as the first release took it.

        Both send the same request, so they share their replies, scores and validations.
        """
        system = self.chat.system_prompt
        prompts = {
            "prompt": _without_idle_escapes(self.chat.prompt, "rubric"),
            "system_prompt": system and _without_idle_escapes(system),
        }
        rubric, chat = _without_idle_escapes(self.rubric), self.chat.model_copy(update=prompts)
        return self.model_copy(update={"rubric": rubric, "chat": chat})
