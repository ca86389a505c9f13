"""The base classes of measures, with the settings that every type shares.

`measure_types.py` lists the types.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, JsonValue, Tag, model_validator

from evaluation_harness.store.hashing import digest, short
from evaluation_harness.store.settings import Category
from evaluation_harness.store.yamlfile import Authored, KeyFaultError

Usage = Literal["cost_usd", "latency_ms", "tokens_in", "tokens_out", "turns", "tool_call_count"]
Better = Literal["higher", "lower"]
Statistic = Literal["mean", "quantile", "auc", "macro_f1"]
Ends = tuple[float, float]
UNIT_RANGE = (0.0, 1.0)


def _ascending(ends: Ends) -> Ends:
    if ends[0] >= ends[1]:
        raise ValueError("write a range as [lowest, highest]")
    return ends


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression: {error.msg}") from None
    return pattern


def _one_line(text: str) -> str:
    return " ".join(text.split())


Range = Annotated[Ends, AfterValidator(_ascending)]
Pattern = Annotated[str, AfterValidator(_compiles)]


class ByPattern(Authored):
    """Extracts a part of the output with a regular expression."""

    regex: Pattern
    """The pattern. Its first match is used: the first group, or the whole match if it has none."""


Extract = Annotated[
    Annotated[Literal["json", "number", "choice"], Tag("word")] | Annotated[ByPattern, Tag("keys")],
    Discriminator(lambda value: "word" if isinstance(value, str) else "keys"),
]


def _mappings_in(value: JsonValue) -> Iterator[dict[str, JsonValue]]:
    if isinstance(value, dict):
        yield value
        value = [value[key] for key in sorted(value)]
    for member in value if isinstance(value, list) else ():
        yield from _mappings_in(member)


def key_order_of(params: dict[str, JsonValue]) -> str:
    """Hash the order of the keys inside the params' values. The params' own order is ignored."""
    return short(digest([list(one) for one in _mappings_in(params)][1:]))


class BaseMeasure(Authored):
    """The base class of every measure.

    Its methods answer all that the rest of evh asks of a measure, so other code need not check a
    measure's type.
    """

    type: str
    description: str = ""
    label: Annotated[str, Field(max_length=80), AfterValidator(_one_line)] = ""
    """What pages call the measure, such as `tickets routed rightly`. By default, its name."""
    unit: Annotated[str, Field(max_length=40), AfterValidator(_one_line)] = ""
    """The scores' unit, such as `stars`, `%` or `$`. Without one, 0 to 1 is shown as a percentage.
    """
    better: Better = "higher"
    on_execution_error: Literal["missing", "fail"] = "missing"
    """How to count an item that the system did not answer. `fail` gives it the worst score."""
    retired: bool = False
    """Keep showing the measure, but let it decide nothing."""

    statistic: ClassVar[Statistic] = "mean"
    """How the items' scores become one figure."""
    scores_every_item: ClassVar[bool] = True
    """Whether all items get a score. If only a sample does, no measure may be computed from it."""
    settings_quote_items: ClassVar[bool] = False
    """Whether a setting holds a label or a part of an answer, and so is as private as the items."""
    has_usual_direction: ClassVar[bool] = True
    """Whether the default of `better` can be trusted. A user's own scores might run either way."""

    @property
    def ends(self) -> Ends | None:
        """The range of one item's score, or None if the measure's settings alone do not give it."""
        return UNIT_RANGE if self.is_pass_fail else None

    def figure_ends(self, source: BaseMeasure | None) -> Ends | None:
        """Return the range of the measure's overall figure, which a threshold must lie in."""
        return self.ends

    @property
    def is_pass_fail(self) -> bool | None:
        """Whether every score is a pass or a fail. None if only the scores themselves can tell."""
        return False

    @property
    def source(self) -> str | None:
        """The name of the measure or usage that this one is computed from: its `of` key."""
        return None

    @property
    def label_sets(self) -> tuple[str, ...]:
        """The label sets of people's grades that this measure is computed from."""
        return ()

    @property
    def knows_which_is_better(self) -> bool:
        return self.has_usual_direction or "better" in self.model_fields_set

    def better_given(self, source: BaseMeasure | None) -> Better:
        """Return whether a higher or a lower figure is better, given the `source` measure."""
        return self.better

    def source_warning(self, source: BaseMeasure | None) -> str | None:
        """Return a warning if it may read the `source` measure otherwise than its author meant."""
        return None

    def source_fault(self, source: BaseMeasure | None) -> str | None:
        """Return why it cannot be computed from `source`, or from usage if `source` is None."""
        return None

    def named_files(self) -> dict[str, str]:
        """Return the project files that its settings name, by setting, for `evh validate`."""
        return {}


class Scored(BaseMeasure):
    """The base class of measures that read outputs, whose scores are kept in score files."""

    extract: Extract | None = None
    """What to find in the output and score: `json`, `number`, `choice` or `{regex: PATTERN}`."""
    output_path: str | None = None
    """A dotted path to the part of a structured output to score. It applies after `extract`."""
    expected_path: str | None = None
    """A dotted path to the part of a structured label that is the right answer."""

    revision: ClassVar[int] = 2
    """The version of the scoring code. Raise it when the measure is corrected.

    Scores that were made by another revision are checked again.
    """
    reads_output: ClassVar[bool] = True
    """Whether scoring needs an output. If False, an answer that has no output is scored too."""
    scores_absent_part: ClassVar[bool] = False
    """Whether an output with nothing at `output_path` gets the worst score, 0 or 1.

    Otherwise the item counts as unanswered.
    """
    reasons_need: ClassVar[tuple[Category, ...]] = ()
    """The categories of text that its reasons may reveal. All must be public to publish them."""

    @model_validator(mode="after")
    def _has_parts_to_pick(self) -> Self:
        if self.output_path and self.extract in ("number", "choice"):
            fault = f"it applies after `extract`, and a {self.extract} has no parts: keep one"
            raise KeyFaultError(fault, "output_path")
        return self

    @property
    def absent_scores_one(self) -> bool:
        """Whether an output with nothing at `output_path` scores 1 without `extract`."""
        is_bare_path = bool(self.output_path) and not self.extract
        return self.scores_absent_part and is_bare_path and self.better == "lower"

    @property
    def parts_read(self) -> dict[str, JsonValue]:
        """The values of `extract`, `output_path` and `expected_path`, for those that are set."""
        keys = {"extract", "output_path", "expected_path"}
        return self.model_dump(mode="json", include=keys, exclude_none=True)

    @property
    def key_order(self) -> str | None:
        """A hash of the order of keys inside its params, which every other hash leaves out."""
        return None

    def has_key_order(self, recorded: str | None) -> bool:
        """Return whether a stored result was made with the current `key_order`.

        The first release recorded no order, so `recorded` may be None.
        """
        return recorded in (None, self.key_order)

    @property
    def reads_lists(self) -> bool:
        """Whether it reads a list of labels exactly as written, even if empty or with repeats."""
        return False

    @property
    def may_read_reference(self) -> bool:
        return True
