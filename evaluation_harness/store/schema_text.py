"""Puts the docstring under each key of an authored model into that model's JSON Schema.

Pydantic's `use_attribute_docstrings` does the same, but parses the source whenever a model is
imported, which would add a tenth to the start-up of every command.
"""

from __future__ import annotations

import ast
import inspect
import textwrap
from itertools import pairwise

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema


class WithDescriptions(GenerateJsonSchema):
    """The `schema_generator` that describes each key."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        found, model = super().model_schema(schema), schema["cls"]
        for name, text in _attribute_docstrings(model).items():
            if field := model.model_fields.get(name):
                found["properties"].get(field.alias or name, {}).setdefault("description", text)
        return found


def _attribute_docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Return each attribute's docstring, from the nearest class that declares the attribute."""
    found: dict[str, str] = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        assert isinstance(definition, ast.ClassDef)
        for statement, following in pairwise([*definition.body, None]):
            match statement, following:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
                case ast.AnnAssign(ast.Name(name)), _:
                    found.pop(name, None)
    return found
