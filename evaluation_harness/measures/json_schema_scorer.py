"""The scorer of the `json_schema` measure.

It fetches nothing, so a `$ref` must point inside the schema.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from pydantic import JsonValue
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from evaluation_harness.errors import EvhError
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.project import Project
from evaluation_harness.tables.cells import parsed


class SchemaScorer(Scorer):
    pass_fail = True

    def __init__(self, project: Project, declared: dict[str, JsonValue] | str) -> None:
        self._files: dict[str, str | None] = {}
        schema = self._read(project, declared) if isinstance(declared, str) else declared
        try:
            dialect = _checked_dialect(schema)
        except RecursionError:
            raise EvhError("the schema is nested too deeply", "Flatten it with `$defs`.") from None
        # Given no registry, jsonschema would download what a `$ref` names.
        self._validator = dialect(schema, registry=Registry())
        types: Any = schema.get("type", ())
        self._takes_text = "string" in types or "enum" in schema or "const" in schema

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return [self._grade_one(case.output) for case in cases]

    def files(self) -> dict[str, str | None]:
        return self._files

    def _grade_one(self, output: JsonValue) -> Grade:
        value = parsed(output)
        # Text that is not JSON would satisfy a schema that only lists an object's keys.
        readings = [] if isinstance(output, str) and value is output else [value]
        if isinstance(output, str) and self._takes_text:
            readings.append(output)
        try:
            return float(any(map(self._validator.is_valid, readings)))
        except Exception as error:
            return Explained("scorer_error", type(error).__name__, str(error))

    def _read(self, project: Project, name: str) -> dict[str, Any]:
        path = project.inside(project.root / name)
        if not path.is_file():
            raise EvhError(
                "`schema` names no file in the project",
                "Give the path of a JSON file, or write the schema in place as a mapping.",
                detail=name,
            )
        file = project.relative(path)
        self._files[file] = FileHashes(project).of(file)
        try:
            schema = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            line = error.lineno if isinstance(error, json.JSONDecodeError) else None
            problem = "this schema is not valid JSON"
            raise EvhError(problem, "Mend it.", file=file, line=line, detail=str(error)) from None
        if not isinstance(schema, dict):
            raise EvhError("this schema is not a JSON object", "Mend it.", file=file)
        return schema


def _checked_dialect(schema: dict[str, Any]) -> Any:
    is_named = isinstance(schema.get("$schema"), str)
    dialect = validator_for(schema, Draft202012Validator) if is_named else Draft202012Validator
    try:
        dialect.check_schema(schema)
    except SchemaError as error:
        raise EvhError(
            "this is not a valid JSON Schema",
            "Mend the schema.",
            detail=f"{error.json_path}: {error.message}",
        ) from None
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    for reference in _dangling(root, Registry().resolver_with_root(root)):
        raise EvhError(
            "a `$ref` points to nothing inside the schema, and no other schema is ever fetched",
            "Copy what it names under `$defs`, and point to that.",
            detail=reference,
        )
    return dialect


def _dangling(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        try:
            resolver.lookup(resource.contents["$ref"])
        except Unresolvable:
            yield resource.contents["$ref"]
    for part in resource.subresources():
        yield from _dangling(part, resolver.in_subresource(part))
