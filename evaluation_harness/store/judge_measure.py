"""The settings of the `judge` measure, which also identify its stored replies and validations."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from typing import ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from evaluation_harness.dotted import first_keys
from evaluation_harness.store.arms import Chat
from evaluation_harness.store.first_release import has_unsorted_schema
from evaluation_harness.store.judge_presets import DEFAULT_CONTEXT, Preset, preset_rubric
from evaluation_harness.store.measures import UNIT_RANGE, Ends, Range, Scored, key_order_of
from evaluation_harness.store.placeholders import Template, unescaped
from evaluation_harness.store.yamlfile import KeyFaultError

JUDGE_PLACEHOLDERS = ("input", "output", "expected")
_FURTHER = re.compile(r"transcript|(transcript|input|fields|artifacts)[.\[].+")
_PATH = re.compile(r"[\w.\[\] -]+")


def source_and_path(name: str) -> tuple[str, str]:
    """Split a placeholder's name into a source and a path, such as `artifacts` and `docs.0`."""
    source = re.split(r"[.\[]", name)[0]
    return source, name.removeprefix(source).removeprefix(".")


def is_of_answer(name: str) -> bool:
    """Return whether a placeholder names something that comes from the arm, not from the item."""
    return source_and_path(name)[0] in ("output", "artifacts", "transcript")


def fields_on(path: str, fields: Collection[str]) -> list[str]:
    """Return the fields that a dotted path may begin with.

    There can be several, because a field's name may itself contain dots.
    """
    return [key for key, _ in first_keys(path) if key in fields]


@cache
def _further_material(*texts: str) -> tuple[str, ...]:
    """Return the placeholders in the texts that name a transcript, field, artifact or input part.

    Braces that may be code are left alone, as they were by releases that did not fill these names.
    """
    names = (one.name for text in texts for one in Template(text).placeholders if one.is_certain)
    return tuple(dict.fromkeys(filter(_FURTHER.fullmatch, names)))


@cache
def _places_expected(*texts: str) -> bool:
    return any(one.name == "expected" for text in texts for one in Template(text).placeholders)


@cache
def _without_idle_escapes(text: str, *filled: str) -> str:
    """Remove a text's escapes, leaving a mark wherever one keeps a name from being filled."""
    names = "|".join((*JUDGE_PLACEHOLDERS, *filled))
    needed = rf"(?<!\\)(?:\\\\)*\\(?=\{{+\s*(?:{names})\s*\}})"
    return unescaped(re.sub(needed, lambda found: f"\0{found[0]}", text))


class Judge(Scored):
    """A chat model grades each output: pass or fail, or a number if there is a `range`."""

    type: Literal["judge"]
    rubric: str = ""
    rubric_file: str | None = None
    """A file that holds `rubric`, by its path from the project's root."""
    preset: Preset | None = None
    """One of evh's built-in rubrics. `rubric` or `rubric_file` is then added to it."""
    context: str | None = None
    """Where `preset: faithfulness` finds what was retrieved. By default, `artifacts.context`."""
    chat: Chat
    range: Range | None = None
    needs_reference: bool | None = None
    """Whether the judge needs the item's reference label.

    By default, true if the rubric or one of the chat's prompts holds `{expected}`.
    """
    concurrency: int = Field(default=8, ge=1, le=1024)

    compares: ClassVar[bool] = False
    """Whether the judge is shown two answers to compare, instead of one to grade."""
    _env: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def env(self) -> dict[str, str]:
        """The hash of each variable in the judge's address and model, set when a goal is read."""
        return self._env

    def with_env(self, env: dict[str, str]) -> Self:
        judge = self.model_copy()
        judge._env = env
        return judge

    @model_validator(mode="after")
    def _has_a_rubric(self) -> Self:
        if "rubric" not in self.model_fields_set and not (self.rubric_file or self.preset):
            raise ValueError("the key `rubric` is missing: give it, `rubric_file` or `preset`")
        return self

    @model_validator(mode="after")
    def _preset_fits(self) -> Self:
        if self.context is not None and self.preset != "faithfulness":
            problem = "only `preset: faithfulness` reads `context`"
            raise KeyFaultError(f"{problem}; a rubric names `{{artifacts.NAME}}` itself", "context")
        if _further_material(f"{{{self._context}}}") != (self._context,):
            names = "`artifacts.NAME`, `fields.NAME`, `input.NAME` or `transcript`"
            raise KeyFaultError(f"write {names}", "context")
        if self.preset and self.better == "lower":
            raise KeyFaultError("a preset gives the best output the highest score", "better")
        return self

    @property
    def _context(self) -> str:
        return DEFAULT_CONTEXT if self.context is None else self.context.strip("{} ")

    @property
    def whole_rubric(self) -> str:
        """The full rubric: the preset's text, if there is a preset, followed by the author's."""
        if self.preset is None:
            return self.rubric
        preset = preset_rubric(self.preset, self._context, self.range, compares=self.compares)
        return f"{preset}\n\n{self.rubric.strip()}".strip()

    @property
    def further_material(self) -> tuple[str, ...]:
        """The placeholders for what the judge sees besides the input, output and reference."""
        return _further_material(*self._texts)

    @property
    def answer_material(self) -> tuple[str, ...]:
        """The part of `further_material` that comes from the arm: artifacts and the transcript."""
        return tuple(filter(is_of_answer, self.further_material))

    @property
    def named_only_in_code(self) -> list[str]:
        """Placeholders for further material that go unfilled, as they appear only inside code.

        Code here is any text in which braces may have another meaning.
        """
        found = (one for text in self._texts for one in Template(text).placeholders)
        return [
            one.written
            for one in found
            if _FURTHER.fullmatch(one.name)
            and _PATH.fullmatch(one.name)
            and one.name not in self.further_material
        ]

    @property
    def _texts(self) -> tuple[str, ...]:
        return self.whole_rubric, self.chat.prompt, self.chat.system_prompt or ""

    @property
    def ends(self) -> Ends:
        return self.range or UNIT_RANGE

    @property
    def is_pass_fail(self) -> bool:
        return self.range is None

    @property
    def may_read_reference(self) -> bool:
        if self.needs_reference is None:
            return _places_expected(*self._texts)
        return self.needs_reference

    @property
    def key_order(self) -> str:
        return key_order_of(self.chat.params)

    def has_key_order(self, recorded: str | None) -> bool:
        if recorded is None:
            return not has_unsorted_schema(self.chat.params)
        return recorded == self.key_order

    def as_hashed(self) -> Self:
        r"""Return the judge in the normalized form that is hashed.

        `\{id}` is spelt `{id}`, as the first release took it. Both spellings send the same request,
        so they share their replies, scores and validations. A preset is replaced by its text.
        """
        spelt_out = {"preset": None, "context": None}
        if self.further_material or self.compares:
            # The mark sets it apart from a judge that sent `{transcript}` as it is written.
            rubric = f"\0{self.type}\0\n{self.whole_rubric}"
            return self.model_copy(update={"rubric": rubric, **spelt_out})
        system = self.chat.system_prompt
        prompts = {
            "prompt": _without_idle_escapes(self.chat.prompt, "rubric"),
            "system_prompt": system and _without_idle_escapes(system),
        }
        rubric = _without_idle_escapes(self.whole_rubric)
        chat = self.chat.model_copy(update=prompts)
        return self.model_copy(update={"rubric": rubric, "chat": chat, **spelt_out})
