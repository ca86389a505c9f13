"""The `corrected` measure, which combines a cheap score with a sample of people's grades."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from evaluation_harness.store.measures import UNIT_RANGE, BaseMeasure, Better, Ends, Range

_Name = Annotated[str, Field(min_length=1)]


class Corrected(BaseMeasure):
    """Estimates the score that people would give, from a random sample of their grades."""

    type: Literal["corrected"]
    of: str
    """A cheap measure of the goal. The better it follows the grades, the narrower the interval."""
    labels: _Name | Annotated[tuple[_Name, ...], Field(min_length=1)]
    """The label set that holds the grades, or several. The first that grades an output wins."""
    range: Range | None = None
    """The range of a grade. By default, that of the measure in `of`."""

    scores_every_item: ClassVar[bool] = False

    @property
    def label_sets(self) -> tuple[str, ...]:
        return (self.labels,) if isinstance(self.labels, str) else tuple(dict.fromkeys(self.labels))

    @property
    def source(self) -> str:
        return self.of

    @property
    def is_pass_fail(self) -> None:
        return None

    def figure_ends(self, source: BaseMeasure | None) -> Ends:
        return self.range or (source and source.ends) or UNIT_RANGE

    def better_given(self, source: BaseMeasure | None) -> Better:
        return source.better if source and "better" not in self.model_fields_set else self.better

    def source_fault(self, source: BaseMeasure | None) -> str | None:
        if source is None or source.source or source.type in ("cost", "preference"):
            return f"`{self.of}` does not score one output by itself: name a measure that does"
        if source.ends is None and source.is_pass_fail is False:
            return f"`{self.of}` declares no `range`, which a correction needs"
        if source.better == "lower" and self.range and "better" not in self.model_fields_set:
            return (
                f"lower is better on `{self.of}`, and the grades have their own `range`: write "
                "`better: higher` or `better: lower` here, to say which way the grades run"
            )
        return None
