"""The `python` measure, which scores with a project's own function.

Its scorer has its own module, so that reading a goal loads no project code.
"""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from evaluation_harness.scoring.measure import OutputMeasure
from evaluation_harness.scoring.scorer import Scorer
from evaluation_harness.store.arms import CodeReference, file_named_by
from evaluation_harness.store.measures import UNIT_RANGE, Ends, Range, key_order_of
from evaluation_harness.store.project import Project


class Python(OutputMeasure):
    """Scores with your own function, `f(case, **params)`.

    The function returns a bool, a number, or None to exclude the item.
    """

    type: Literal["python"]
    function: CodeReference
    params: dict[str, JsonValue] = Field(default_factory=dict)
    range: Range | None = None
    """The range of the scores. It is needed to decide on numbers, but not on bools alone."""
    needs_reference: bool | None = None
    """Whether to exclude unlabelled items.

    By default, such an item is excluded if the function reads `case.expected`.
    """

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
