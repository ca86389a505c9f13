"""The `tool_calls` measure, which checks the tools that an agent called."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from evaluation_harness.measures.call_matching import Arguments, Match, departures, tally
from evaluation_harness.measures.expected_calls import (
    Call,
    accepted_lists,
    calls_made,
    has_calls_as_text,
    has_unread_calls,
)
from evaluation_harness.measures.lists import LabelError, ListMeasure
from evaluation_harness.scoring.case import Case, CaseWithBadTranscript
from evaluation_harness.scoring.measure import PassFail
from evaluation_harness.scoring.scorer import Explained, Grade
from evaluation_harness.store.conversations import count_given
from evaluation_harness.store.settings import TRANSCRIPT_NEEDS, Category
from evaluation_harness.store.transcripts import without_history
from evaluation_harness.text.phrasing import count

_UNREAD_CALLS = (
    "the answer's transcript has tool calls or results in a form that evh cannot read, so it fails"
)
_CALLS_AS_TEXT = (
    "the answer has a tool call written as text, so it fails; turn on the server's tool parser"
)


def _match(given: object) -> object:
    """Accept other tools' spellings of `match`.

    Google's ADK writes `IN_ORDER`, and agentevals writes `strict` and `superset`.
    """
    if not isinstance(given, str):
        return given
    word = given.lower().replace("-", "_").replace(" ", "_")
    return {"strict": "exact", "superset": "any_order"}.get(word, word)


def _arguments(given: object) -> object:
    if isinstance(given, bool):
        return "exact" if given else "ignore"
    return "partial" if given == "superset" else given


def _names(given: object) -> object:
    return [name.strip() for name in given.split(",")] if isinstance(given, str) else given


_Names = Annotated[list[str], BeforeValidator(_names, json_schema_input_type=list[str] | str)]


class ToolCalls(ListMeasure, PassFail):
    """Passes if the transcript's calls match those that the label lists, and none is forbidden."""

    type: Literal["tool_calls"]
    match: Annotated[Match | None, BeforeValidator(_match)] = None
    """How the calls must match the label's. The default is `exact`.

    `in_order` and `any_order` allow further calls, and `unordered` does not.
    """
    arguments: Annotated[
        Arguments | None, BeforeValidator(_arguments, json_schema_input_type=Arguments | bool)
    ] = None
    """How a call's arguments must match the label's, where the label gives any.

    The default, `true`, requires them to be equal. `partial` allows more keys.
    """
    ignore: _Names = Field(default_factory=list)
    """Tools whose calls do not count, in the transcript or in the label."""
    forbidden: _Names = Field(default_factory=list)
    """Tools that fail the answer. If this is the only setting, no label is read."""

    reads_inputs: ClassVar[bool] = True
    reads_output: ClassVar[bool] = False
    reasons_need: ClassVar[tuple[Category, ...]] = TRANSCRIPT_NEEDS
    label_remedy: ClassVar[str] = (
        'Write the calls as a JSON list, such as ["search", {"name": "book", "arguments": {}}].'
    )

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.output_path or self.extract:
            raise ValueError(
                "`tool_calls` reads the transcript, and takes no `output_path` or `extract`"
            )
        if set(self.ignore) & set(self.forbidden):
            raise ValueError("a tool cannot be under both `ignore` and `forbidden`")
        return self

    @property
    def may_read_reference(self) -> bool:
        compares = self.match or self.arguments or self.ignore or self.expected_path
        return bool(compares or not self.forbidden)

    def read_labels(self, labels: Sequence[JsonValue]) -> list[list[Call]]:
        return [self._counted(calls) for calls in accepted_lists(labels)]

    def score(self, case: Case) -> Grade:
        if isinstance(case, CaseWithBadTranscript):
            return Explained(0.0, "the answer's transcript cannot be read, so it fails")
        if case.transcript is None:
            return Explained(0.0, "the answer has no transcript, so it fails")
        if has_unread_calls(case.transcript):
            return Explained(0.0, _UNREAD_CALLS)
        own = without_history(case.transcript[count_given(case.transcript, case.input) :])
        if has_calls_as_text(own):
            return Explained(0.0, _CALLS_AS_TEXT)
        made = self._counted(calls_made(own))
        banned = [call.name for call in made if call.name in self.forbidden]
        faults = [f"Forbidden: {tally(banned)}."] if banned else []
        passed = "No forbidden tool was called. Without `match`, no label is compared."
        if self.may_read_reference:
            try:
                accepted = self.read_labels(case.expected)
            except LabelError as error:
                return Explained("scorer_error", str(error))
            rules = self.match or "exact", self.arguments or "exact"
            each = ((departures(calls, made, *rules), len(calls)) for calls in accepted)
            nearest, n_expected = min(each, key=lambda one: len(one[0]))
            faults, passed = faults + nearest, _passed(n_expected, len(made) - n_expected)
        return Explained(float(not faults), rationale=" ".join(faults) or passed)

    def _counted(self, calls: Sequence[Call]) -> list[Call]:
        return [call for call in calls if call.name not in self.ignore]


def _passed(n_expected: int, n_more: int) -> str:
    if not n_expected:
        return "No call that counts was expected" + (
            f", and the {n_more:,} made are allowed." if n_more else ", and none was made."
        )
    return (
        f"Made {count(n_expected, 'expected call')}" + f", and {n_more:,} more" * (n_more > 0) + "."
    )
