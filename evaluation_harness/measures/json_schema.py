"""The `json_schema` measure. Its scorer has its own module, since jsonschema is slow to import."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from evaluation_harness.scoring.measure import OutputMeasure, Settings
from evaluation_harness.scoring.scorer import Scorer
from evaluation_harness.store.project import Project


class JsonSchema(OutputMeasure):
    """Passes if the output is JSON that the schema accepts."""

    type: Literal["json_schema"]
    definition: dict[str, JsonValue] | str = Field(alias="schema")
    """The schema itself, or the path of a JSON file that holds it."""

    scores_absent_part: ClassVar[bool] = True

    @property
    def may_read_reference(self) -> bool:
        return False

    @property
    def is_pass_fail(self) -> bool:
        return True

    def named_files(self) -> dict[str, str]:
        return {"schema": self.definition} if isinstance(self.definition, str) else {}

    def lenient_settings(self) -> list[Settings]:
        return [{"extract": "json"}]

    def scorer(self, project: Project) -> Scorer:
        from evaluation_harness.measures.json_schema_scorer import SchemaScorer

        return SchemaScorer(project, self.definition)
