"""The `python` measure. Its scorer is apart, so that reading a goal loads no project code."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.scoring.scorer import Scorer
from evaluation_harness.store.arms import CodeReference, file_named_by
from evaluation_harness.store.measures import UNIT_RANGE, Ends, Range, key_order_of
from evaluation_harness.store.project import Project


class Python(OutputMeasure):
    """Your own `f(case, **params)`: a bool, a number, or None to exclude the item."""

    type: Literal["python"]
    function: CodeReference
    params: dict[str, JsonValue] = Field(default_factory=dict)
    range: Range | None = None
    """Needed to decide on numbers. A function that returns only bools needs none."""
    needs_reference: bool | None = None
    """By default, an unlabelled item is excluded if the function reads `case.expected`."""

    has_usual_direction: ClassVar[bool] = False

    @property
    def key_order(self) -> str:
        return key_order_of(self.params)

    @property
    def ends(self) -> Ends | None:
        return self.range

    @property
    def is_pass_fail(self) -> bool | None:
        return None if self.range in (None, UNIT_RANGE) else False

    def named_files(self) -> dict[str, str]:
        return {"function": file} if (file := file_named_by(self.function)) else {}

    def scorer(self, project: Project) -> Scorer:
        from evaluation_harness.measures.python_scorer import PythonScorer

        return PythonScorer(project, self)
