"""The registry of measures. To add one, write its module under `measures/` and a line here.

A type's module is imported only when a goal uses it.
"""

from __future__ import annotations

from functools import cache, reduce
from importlib import import_module
from operator import or_
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema, TypeAdapter
from pydantic_core import core_schema

from evaluation_harness.store.measures import BaseMeasure

MEASURE_TYPES = {
    "exact_match": "measures.exact_match:ExactMatch",
    "contains": "measures.contains:Contains",
    "regex": "measures.regex:Regex",
    "json_schema": "measures.json_schema:JsonSchema",
    "numeric": "measures.numeric:Numeric",
    "token_f1": "measures.token_f1:TokenF1",
    "recall": "measures.ranking:Ranking",
    "precision": "measures.ranking:Ranking",
    "mrr": "measures.ranking:Ranking",
    "ndcg": "measures.ranking:Ranking",
    "tool_calls": "measures.tool_calls:ToolCalls",
    "python": "measures.python:Python",
    "judge": "store.judge_measure:Judge",
    "preference": "store.preference_measure:Preference",
    "roc_auc": "measures.roc_auc:RocAuc",
    "macro_f1": "measures.macro_f1:MacroF1",
    "imported": "measures.imported:Imported",
    "quantile": "measures.quantile:Quantile",
    "every_replicate": "measures.replicates:Replicates",
    "any_replicate": "measures.replicates:Replicates",
    "corrected": "measures.corrected:Corrected",
    "cost": "measures.cost:Cost",
}


def _model(place: str) -> Any:
    module, _, name = place.partition(":")
    return getattr(import_module(f"evaluation_harness.{module}"), name)


@cache
def _one_of(*types: str) -> TypeAdapter[BaseMeasure]:
    models = reduce(or_, (_model(MEASURE_TYPES[name]) for name in types))
    by_type: Any = Annotated[models, Field(discriminator="type")]
    return TypeAdapter(by_type)


def read_measure(given: object) -> BaseMeasure:
    """Validate a measure's keys against the model for its `type`.

    A measure of no known type is validated against all the models, so that the error lists the
    types.
    """
    name = given.get("type") if isinstance(given, dict) else None
    is_known = isinstance(name, str) and name in MEASURE_TYPES
    return (_one_of(name) if is_known else _one_of(*MEASURE_TYPES)).validate_python(given)


Measure = Annotated[
    BaseMeasure,
    GetPydanticSchema(
        lambda _type, _handler: core_schema.no_info_plain_validator_function(read_measure),
        lambda _schema, handler: handler(_one_of(*MEASURE_TYPES).core_schema),
    ),
]
"""The annotation for a model's field that holds a measure of any type."""
