"""Builds the JSON Schema of a file that may hold a `matrix`."""

from __future__ import annotations

from typing import Any

from evaluation_harness.store.matrix import MATRIX

_SHORT_AXIS = {
    "description": "The values of the key that this axis names by its dotted path.",
    "type": "array",
    "minItems": 1,
    "items": {"type": ["string", "number", "boolean", "null"]},
}
_NAMED_AXIS = {
    "description": "Named values, each of which sets any keys by dotted path.",
    "type": "object",
    "minProperties": 1,
    "additionalProperties": {"type": ["object", "null"]},
}
_AXES = {
    "title": "Matrix",
    "description": "Axes. Each choice of one value from every axis is an arm.",
    "type": "object",
    "minProperties": 1,
    "additionalProperties": {"anyOf": [_SHORT_AXIS, _NAMED_AXIS]},
}


def with_matrix(schema: dict[str, Any]) -> dict[str, Any]:
    """Add the `matrix` key to a model's schema.

    A matrix may supply any key, so keys are required only in a file that has no matrix.
    """
    definitions = schema["$defs"]

    def required_in(one: dict[str, Any]) -> dict[str, Any]:
        if reference := one.get("anyOf", [one])[0].get("$ref"):
            one = definitions[reference.rpartition("/")[2]]
        inner = {key: required_in(member) for key, member in one.get("properties", {}).items()}
        found = {"required": one.get("required"), "properties": _filled(inner)}
        return _filled(found)

    required = required_in(schema)
    for one in (schema, *definitions.values()):
        one.pop("required", None)
    schema["properties"][MATRIX] = _AXES
    return schema | {"if": {"not": {"required": [MATRIX]}}, "then": required}


def _filled(members: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value}
