"""The model of `data/goals/<name>.yaml`: a question, how it is measured and how it is decided."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Annotated, Literal, Self, get_args

from pydantic import Discriminator, Field, PrivateAttr, Tag, model_validator

from evaluation_harness.errors import EvhError
from evaluation_harness.store.authored import AuthoredFolder
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judge_settings import with_settings
from evaluation_harness.store.measure_types import Measure
from evaluation_harness.store.measures import BaseMeasure, Better, Usage
from evaluation_harness.store.preference_measure import Preference
from evaluation_harness.store.project import Project
from evaluation_harness.store.yamlfile import Authored, KeyFaultError
from evaluation_harness.text.spelling import suggest

USAGE: tuple[Usage, ...] = get_args(Usage)


class Bounds(Authored):
    """The lowest and the highest value that a measure may have. Give either or both."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


Limit = Annotated[
    Annotated[Literal["baseline"], Tag("word")] | Annotated[Bounds, Tag("bounds")],
    Discriminator(lambda value: "word" if isinstance(value, str) else "bounds"),
]


class Decide(Authored):
    """How the goal chooses which arm to recommend."""

    primary: str | None = None
    """The measure that ranks the arms. A goal with one measure may leave it out."""
    margin: float = Field(default=0, ge=0)
    """How much of the primary measure is worth trading for cost or speed."""
    confidence_level: float = Field(default=0.95, ge=0.5, lt=1)
    allow_approximate_methods: bool = False
    """Allow approximate statistical methods to establish a recommendation.

    A grouped dataset needs this.
    """
    limits: dict[str, Limit] = Field(default_factory=dict)
    """Limits that an arm must meet, by measure.

    Each is `{min: …}`, `{max: …}`, or `baseline` for "no worse than the baseline".
    """
    tie_break: tuple[str, ...] = ("cost_usd", "latency_ms")


class Goal(Authored):
    """A question that ends in one recommendation."""

    title: str = ""
    statement: str = ""
    """The question in full, in Markdown."""
    dataset: str
    """The dataset on which the goal is decided. Outputs are scored against its gold reference."""
    also_on: tuple[str, ...] = ()
    """Further datasets whose results are shown, but never affect the decision."""
    arms: tuple[str, ...] | None = None
    """The arms to compare. By default, every runnable arm and those imported on the dataset."""
    baseline: str | None = None
    measures: dict[str, Measure] = Field(min_length=1)
    decide: Decide = Field(default_factory=Decide)

    _gated_on: tuple[str, ...] = PrivateAttr(default=())

    def gated_on(self, metrics: Iterable[str]) -> Self:
        """Return a copy of the goal that knows which metrics the rules of its policies read."""
        goal = self.model_copy()
        goal._gated_on = tuple(metrics)
        return goal

    @property
    def usage(self) -> list[str]:
        """The usage to report: cost, latency, and any other that the goal or its policies name."""
        decide = self.decide
        named = ("cost_usd", "latency_ms", *decide.limits, *decide.tie_break, *self._gated_on)
        return [name for name in USAGE if name in named and name not in self.measures]

    @property
    def primary(self) -> str:
        return self.decide.primary or next(iter(self.measures))

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.dataset, *self.also_on)))

    @property
    def corrected_sets(self) -> dict[str, tuple[str, ...]]:
        """The label sets of each `corrected` measure, the primary measure first."""
        measures = {key: self.measures[key] for key in (self.primary, *self.measures)}
        return {key: one.label_sets for key, one in measures.items() if one.label_sets}

    @property
    def preferences(self) -> list[str]:
        """The names of the `preference` measures, whose scores depend on the baseline's run."""
        return [name for name, one in self.measures.items() if isinstance(one, Preference)]

    @model_validator(mode="after")
    def _measures_exist(self) -> Self:
        if self.decide.primary is None and len(self.measures) > 1:
            raise KeyFaultError("with several measures, name one as `decide.primary`", "decide")
        _require(self.primary, self.measures, "decide", "primary")
        for name in self.decide.limits:
            _require(name, [*self.measures, *USAGE], "decide", "limits", name)
        for index, name in enumerate(self.decide.tie_break):
            _require(name, [*self.measures, *USAGE], "decide", "tie_break", index)
        per_item = [name for name, one in self.measures.items() if one.statistic == "mean"]
        for name, measure in self.measures.items():
            if measure.source is not None:
                others = [other for other in per_item if other != name]
                _require(measure.source, [*others, *USAGE], "measures", name, "of")
                source = self.source_of(name)
                if source and not source.scores_every_item:
                    problem = f"`{measure.source}` scores only a sample of the items"
                    raise KeyFaultError(problem, "measures", name, "of")
                if fault := measure.source_fault(source):
                    raise KeyFaultError(fault, "measures", name, "of")
        return self

    @model_validator(mode="after")
    def _baseline_is_usable(self) -> Self:
        if self.arms is not None and len(set(self.arms)) < len(self.arms):
            raise KeyFaultError("an arm is listed twice", "arms")
        for name, limit in self.decide.limits.items():
            if limit == "baseline" and self.baseline is None:
                raise KeyFaultError("the goal names no `baseline`", "decide", "limits", name)
        for name in self.preferences if self.baseline is None else ():
            problem = "a preference compares each arm with the baseline, and the goal names no"
            raise KeyFaultError(f"{problem} `baseline`", "measures", name)
        return self

    @model_validator(mode="after")
    def _numbers_are_in_range(self) -> Self:
        for name, limit in self.decide.limits.items():
            if isinstance(limit, Bounds):
                for value in (limit.min, limit.max):
                    if fault := threshold_fault(value, self.range_of(name)):
                        raise KeyFaultError(fault, "decide", "limits", name)
        if fault := margin_fault(self.decide.margin, self.range_of(self.primary)):
            raise KeyFaultError(fault, "decide", "margin")
        return self

    def range_of(self, name: str) -> tuple[float, float] | None:
        """Return the range of a measure's figure, or None if the goal's file alone does not say."""
        measure = self.measures.get(name)
        return measure.figure_ends(self.source_of(name)) if measure else None

    def better_of(self, name: str) -> Better:
        """Return whether a higher or a lower figure is better for the named measure."""
        return self.measures[name].better_given(self.source_of(name))

    def source_of(self, name: str) -> BaseMeasure | None:
        """Return the measure that the named one is computed from.

        The result is None if there is no such measure, or if it is computed from usage such as
        cost.
        """
        source = self.measures[name].source
        found = None if source in (None, name) else self.measures.get(source or "")
        return found if found and found.statistic == "mean" else None


def threshold_fault(value: float | None, ends: tuple[float, float] | None) -> str | None:
    """Return why a threshold cannot apply to a measure with this range, or None if it can."""
    if value is None or ends is None or ends[0] <= value <= ends[1]:
        return None
    fault = f"{value:g} is outside the range [{ends[0]:g}, {ends[1]:g}]"
    if ends[0] <= value / 100 <= ends[1]:
        fraction = f"{value / 100:.2f}" if value == int(value) else f"{value / 100:g}"
        return f"{fault}; for {value:g}%, write {fraction}"
    return fault


def margin_fault(margin: float | None, ends: tuple[float, float] | None) -> str | None:
    """Return why a margin cannot apply to a measure with this range, or None if it can."""
    return threshold_fault(margin, ends and (0.0, ends[1] - ends[0]))


def _require(name: str, known: Collection[str], *location: str | int) -> None:
    if name not in known:
        raise KeyFaultError(f"there is no measure `{name}`. {suggest(name, known)}", *location)


class _GoalFolder(AuthoredFolder[Goal]):
    def read(self, project: Project, name: str) -> Goal:
        """Read a goal, and give each of its judges the hashes of its `${NAME}` variables."""
        goal = super().read(project, name)
        measures = {
            key: with_settings(project, one) if isinstance(one, Judge) else one
            for key, one in goal.measures.items()
        }
        return goal.model_copy(update={"measures": measures})


GOALS = _GoalFolder("goal", "goals", Goal)


def readable_goals(project: Project, datasets: Collection[str]) -> dict[str, Goal]:
    """Return the goals that use any of these datasets, by name.

    A goal that cannot be read is skipped, since `evh validate` reports it.
    """
    found = {}
    with suppress(EvhError):
        for name in GOALS.names(project):
            with suppress(EvhError):
                if set((goal := GOALS.read(project, name)).datasets) & set(datasets):
                    found[name] = goal
    return found
