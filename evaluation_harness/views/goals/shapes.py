"""The records that are read about a goal: its definition, measures, boards' settings and gates.

Everything else in a goal's view is decided from these, and from scores that hold no text.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import JsonValue

from evaluation_harness.decisions.board import GradesFault, Unit
from evaluation_harness.decisions.dissent import PeoplesGrades
from evaluation_harness.decisions.gate import Action
from evaluation_harness.decisions.metrics import Comparison, Figure, Metric
from evaluation_harness.store.goals import Decide
from evaluation_harness.store.measures import UNIT_RANGE, Better
from evaluation_harness.store.policies import Policy, State
from evaluation_harness.text import figures
from evaluation_harness.text.notation import CURRENCIES, PERCENT, SHARE, Notation
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.goals.slicing import Slicing, Unsliced
from evaluation_harness.views.privacy.text import Guarded, Name, Phrase, Prose, Shown
from evaluation_harness.views.shapes import ReferenceView

_UNIT_DECIMALS = 3
_UNIT_SIGNS = {"usd": "$", "ms": "ms", "percent": PERCENT}
_USAGE_NAMES = {
    "cost_usd": "cost per call",
    "latency_ms": "latency per call",
    "tokens_in": "input tokens per call",
    "tokens_out": "output tokens per call",
    "turns": "turns per call",
    "tool_call_count": "tool calls per call",
}
UNCHANGED = "The run is the same as in"
"""The start of the message that a policy with a baseline like `@main` has nothing to compare."""


@dataclass(frozen=True)
class JudgeArmView:
    """The figures of a judge's validation on one arm's outputs."""

    arm: Name
    n_labels: int
    n_unjudged: int
    agreement: float | None
    interval: tuple[float, float]
    bias: float | None


@dataclass(frozen=True)
class JudgeView:
    """A judge's latest validation."""

    validated: bool
    n_labels: int
    agreement: float
    interval: tuple[float, float]
    kappa: float | None
    bias: float
    n_unjudged: int = 0
    decided: tuple[int, int] | None = None
    """For a preference, the pairs that the judge agreed on, and those where a person chose a side.
    """
    arms: list[JudgeArmView] = field(default_factory=list)
    uneven_bias: Phrase = ""
    """A warning, if the judge's bias differs between two arms by more than chance."""


@dataclass(frozen=True)
class GradingView:
    """The sample of people's grades behind a corrected measure."""

    of: Name
    """The cheap measure that the grades correct."""
    label_sets: list[Name]
    absent_sets: list[Name]
    """The names in `label_sets` for which no set exists."""
    other_sets: list[Name]
    """Other sets of people's grades of outputs, which are not known to be for another measure."""
    misplaced_sets: dict[Name, Name]
    """The sets in `label_sets` that were graded for another measure, with that measure's name."""
    overruled_sets: dict[Name, int]
    """The sets that settle conflicts, each with how many of its grades `label_sets` overrule."""
    one_of_several: Name | None
    """The measure's own name, if a command must tell it from another corrected measure."""
    n_items: int
    n_drawn: int
    n_unused: int
    """The number of graded items that lie outside the sample."""
    seed: int | None
    """The seed of the random draw, or None if no draw was recorded."""
    fault: GradesFault | None
    is_grouped: bool

    @property
    def in_words(self) -> str:
        if not self.n_drawn:
            return "They have graded nothing yet."
        if self.n_drawn == self.n_items:
            return f"They graded all {count(self.n_items, 'item')}, so the grades stand alone."
        said = f"They graded {self.n_drawn:,} of {count(self.n_items, 'item')}"
        if self.seed is None:
            return f"{said}, which were not drawn at random."
        if self.is_grouped:
            return f"{said}, in whole groups drawn at random. On groups, the grades stand alone."
        if 2 * self.n_drawn > self.n_items:
            return f"{said}, drawn at random. That is more than half, so the grades stand alone."
        return (
            f"{said}, drawn at random, and {self.of} on the others narrows the interval wherever "
            "it follows their grades."
        )


@dataclass(frozen=True)
class MeasureView:
    """A goal's measure, with the methods that format its figures for tables and sentences."""

    measure: Name
    type: Phrase
    better: Better
    range: tuple[float, float] | None
    unit: Unit | None
    pass_fail: bool
    retired: bool
    description: Prose
    config: Guarded[dict[str, JsonValue]]
    validation: JudgeView | None
    of: Name | None = None
    """For pass^k and pass@k, the measure that the replicates must pass."""
    k: int | None = None
    """For pass^k and pass@k, the number of replicates."""
    reads_context: bool = False
    """Whether this is a judge that is shown an answer's artifacts or its transcript."""
    grading: GradingView | None = None
    label: Prose = ""
    unit_label: Prose = ""
    """The `unit` that the measure's author gave it."""

    @property
    def ranks_ids(self) -> bool:
        return self.type in ("recall", "precision", "mrr", "ndcg")

    @property
    def is_judge(self) -> bool:
        return self.type in ("judge", "preference")

    @property
    def name(self) -> str:
        """The name to show. Usage is "per call", since it is a mean and a run's cost is a total."""
        return self.label or (_USAGE_NAMES[self.measure] if self.type == "usage" else self.measure)

    @property
    def heading(self) -> str:
        """The name for a column or an axis, with the unit that the figures leave out."""
        return f"{self.name} ({self.notation.unit})" if self.notation.unit else self.name

    @cached_property
    def notation(self) -> Notation:
        unit = _UNIT_SIGNS.get((self.unit_label or self.unit or "").lower(), self.unit_label)
        if self.range == UNIT_RANGE and (unit == PERCENT or not (unit or self.unit)):
            return SHARE
        is_small = self.range and 0.5 <= self.range[1] - self.range[0] <= 10
        decimals = 1 if unit == PERCENT else _UNIT_DECIMALS if is_small else None
        if unit in (PERCENT, "ms", *CURRENCIES):
            return Notation(unit, decimals=decimals)
        return Notation(unit=unit, decimals=decimals)

    def show(self, value: float | None, *, signed: bool = False, short: bool = False) -> str:
        """Format a value, as `89.1%`.

        With `signed` it is a difference, as `+3.3 points`, or `+3.3` if `short` is set too.
        """
        notation = self.notation
        return notation.difference(value, short=short) if signed else notation.level(value)

    def say(self, value: float | None) -> str:
        """Format a figure for a sentence, with its unit."""
        return self.notation.with_unit(self.show(value))

    def say_gap(self, difference: float) -> str:
        """Format the size of a difference for a sentence, as `3.3 points`."""
        return self.notation.with_unit(self.notation.difference(abs(difference), signed=False))

    def say_bound(self, most: float) -> str:
        """Format an upper bound on a difference for a sentence."""
        return self.notation.with_unit(self.notation.bound(most))

    def say_margin(self, margin: float) -> str:
        return self.notation.with_unit(self.notation.exact(margin, is_gap=True))

    def show_figure(self, figure: Figure) -> str:
        """Format an estimate without its interval, and with a count of its missing values."""
        if figure.estimate is None:
            return "no bound" if figure.unanswered else figures.UNKNOWN
        gaps = self.show_missing(figure)
        return self.show(figure.estimate) + (f" ({gaps})" if gaps else "")

    def show_missing(self, figure: Figure) -> str:
        """Count the missing values, as `3 not scored`, or `3 unknown` for a cost or a latency.

        The result is empty if none is missing.
        """
        word = "unknown" if self.unit else "not graded" if self.grading else "not scored"
        return f"{figure.n_missing:,} {word}" if figure.n_missing else ""

    def show_interval(self, metric: Metric) -> str:
        if metric.interval is None:
            return ""
        signed = isinstance(metric, Comparison)
        low, high = (
            endless if end is None else self.show(end, signed=signed, short=True)
            for end, endless in zip(metric.interval, ("−∞", "∞"), strict=True)
        )
        return f"{'≈' * metric.approximate}[{low}, {high}]"

    def show_metric(self, metric: Metric) -> str:
        """Format an estimate and interval: `89.1% [87.9%, 90.2%]`, `+3.3 points [+1.0, +5.6]`."""
        estimate = self.show(metric.estimate, signed=isinstance(metric, Comparison))
        return f"{estimate} {self.show_interval(metric)}".strip()


@dataclass(frozen=True)
class BoardSetting:
    """The dataset and the reference that one board of scores is on."""

    dataset: Name
    reference: ReferenceView | None
    n_named: int
    """The number of leading rows that are named items, in order. The rest are sorted by value."""
    slicings: list[Slicing]
    class_names: dict[Name, Guarded[list[str]]] = field(default_factory=dict)
    """For each macro F1 on the deciding board, the labels that its class numbers stand for."""
    is_withheld: bool = False
    """Whether the board's arms are left out because their scores would reveal silver labels."""
    unsliced: list[Unsliced] = field(default_factory=list)

    @property
    def silver(self) -> str | None:
        """The reference's name, if it is a silver one."""
        reference = self.reference
        return reference.reference if reference and reference.tier == "silver" else None


@dataclass(frozen=True)
class DecisionView:
    """The result of one rule of a policy, with its figures and explanation."""

    rule: Name
    status: State
    reason_codes: list[Phrase]
    metric: Guarded[Comparison | Metric]
    """The measured value. For a comparison it is the gain over the baseline, so positive is better.
    """
    measure: Name
    slice: Guarded[dict[str, str | bool]]
    requirement: Phrase
    observed: Guarded[str]
    explanation: Phrase
    more_items: int | Literal["none"] | None
    figure: Guarded[float | None] = field(default=Shown[float | None](None))
    """The figure in `observed`: the metric's estimate, with each failed call counted as worst."""


@dataclass(frozen=True)
class GateView:
    """The result of checking one arm against a policy: the action, and each rule's decision."""

    action: Action
    exit_code: int
    policy: Name
    goal: Name
    arm: Name
    run: Name | None
    baseline: Name | None
    partial: bool
    confidence_level: float
    decisions: list[DecisionView]
    rules_skipped: list[Name] = field(default_factory=list)
    """The rules that need a baseline, if the arm could not be compared with one.

    A goal's page shows such a gate only if the other rules already object.
    """
    baseline_run: Name | None = None


@dataclass(frozen=True)
class PolicyRules:
    """A policy with its slices resolved to rows, so that published scores can be gated again."""

    policy: Policy
    slices: dict[str, list[int]]
    """For each rule with a slice, its rows of the deciding board."""


@dataclass(frozen=True)
class PolicyRecord:
    """A policy as it is published with its goal: its rules, and each arm's gate."""

    policy: Name
    description: Prose
    gates: list[GateView]
    rules: Guarded[PolicyRules]
    """The rules, withheld if one names a private field. The gates then cannot be checked again."""
    not_gated: dict[Name, Phrase] = field(default_factory=dict)
    """For each arm that has no gate, the reason."""


@dataclass(frozen=True)
class PublishedGrades(PeoplesGrades):
    """People's grades, with types that declare that they hold no text other than names."""

    label_sets: list[Name]
    by_arm: dict[Name, list[float | None]]


@dataclass(frozen=True)
class GoalRecord:
    """A goal's definition as it is published, with what is known about each of its boards."""

    goal: Name
    title: Prose
    statement: Prose
    primary: Name
    baseline: Name | None
    decide: Decide
    measures: dict[Name, MeasureView]
    """The goal's own measures, then the usage measures that it reads, such as `cost_usd`."""
    settings: list[BoardSetting]
    """The dataset and reference of each board. The first one decides the goal."""
    people: list[PublishedGrades] = field(default_factory=list, kw_only=True)
    """People's grades of the arms' outputs on the deciding dataset, by label set."""
    n_other_versions: int = field(default=0, kw_only=True)
    """The number of versions of any arm that were run on the deciding dataset and do not count."""

    def level_of(self, measure: str) -> float | None:
        """Return the confidence level of a measure's interval, or None for a usage measure."""
        return None if self.measures[measure].type == "usage" else self.decide.confidence_level
