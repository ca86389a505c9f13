"""Reads a YAML file into a pydantic model, with errors that name the line."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_NESTING, MAX_YAML_BYTES, MAX_YAML_VALUES, MIB
from evaluation_harness.store.typed_text import Unquoted, as_wanted
from evaluation_harness.text.spelling import suggest

_TOO_DEEP = f"nesting is past the limit of {MAX_NESTING} levels"


class Authored(BaseModel):
    """The base class of files that users write. An unknown key is refused, as a likely typo."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_typed_text(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        wanted = {one.alias or name: one.annotation for name, one in cls.model_fields.items()}
        return {key: as_wanted(value, wanted.get(key)) for key, value in given.items()}


A = TypeVar("A", bound=Authored)
Location = Sequence[str | int]


class KeyFaultError(ValueError):
    """Raised by a model's validator to point the error at one key inside the model."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


class _Loader(yaml.CSafeLoader):
    """A YAML loader under which keys, `no`, `007`, `12:30` and dates stay text.

    A number, such as `1e-3`, or a boolean keeps its spelling until a model has read it.
    """

    yaml_implicit_resolvers = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key `{key.value}` appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        mapping = super().construct_mapping(node, deep)
        return {k.text if isinstance(k, Unquoted) else k: value for k, value in mapping.items()}

    def construct_unquoted(self, node: yaml.ScalarNode) -> Unquoted:
        return Unquoted(yaml.CSafeLoader.yaml_constructors[node.tag](self, node), node.value)


for _tag in ("bool", "int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_unquoted)


for _tag, _pattern in {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "null": r"~|null|Null|NULL|",
    "int": r"[-+]?(0|[1-9][0-9]{0,99})",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"({_pattern})\Z"), None)


@dataclass(frozen=True)
class YamlFile:
    """A YAML file's bytes, and the name that errors show for it. It is parsed on first use."""

    data: bytes
    shown_as: str

    @cached_property
    def fields(self) -> Any:
        """The file's parsed content, before any model has validated it."""
        try:
            _check_limits(self.data)
            fields = yaml.load(self.data, _Loader)
        except yaml.MarkedYAMLError as error:
            # libyaml looks ahead, and may meet its own, far deeper, limit first.
            problem = _TOO_DEEP if "nesting depth" in str(error.problem) else error.problem
            raise EvhError(
                f"this is not valid YAML: {problem}",
                "Mend the line, or the one before it. Indent with spaces, and quote text that "
                "holds `: `, `#` or braces.",
                file=self.shown_as,
                line=error.problem_mark.line + 1 if error.problem_mark else None,
            ) from None
        except (yaml.YAMLError, ValueError, LookupError) as error:
            problem, remedy = "this is not valid YAML", "Save it as UTF-8 text."
            raise EvhError(problem, remedy, file=self.shown_as, detail=str(error)) from None
        return {} if fields is None else fields

    def read(self, model: type[A]) -> A:
        return self.read_as(model, self.fields, self.line_of)

    def read_as(
        self, model: type[A], fields: object, line_of: Callable[[Location], int | None]
    ) -> A:
        """Validate fields that were assembled from this file. `line_of` finds a key's line."""
        try:
            return model.model_validate(fields)
        except ValidationError as error:
            # A misspelt key also leaves the right one missing; the misspelling is the cause.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            cause = fault.get("ctx", {}).get("error")
            below = cause.location if isinstance(cause, KeyFaultError) else ()
            location = (*fault["loc"], *below)
            problem, remedy = _explain(fault, location, _keys_on(fields, location), model)
            line = line_of(location) or 1
            raise EvhError(problem, remedy, file=self.shown_as, line=line) from None

    def line_of(self, location: Location) -> int | None:
        """Return the line of the key at `location`, skipping pydantic's union tags."""
        node, line = self._root, None
        for step in location:
            if isinstance(node, yaml.MappingNode):
                found = [(key, value) for key, value in node.value if key.value == str(step)]
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                found = [(value, value) for value in node.value[step : step + 1]]
            else:
                found = []
            for start, node in found:  # noqa: B007
                line = start.start_mark.line + 1
        return line

    def fault(self, problem: str, remedy: str, *location: str | int) -> EvhError:
        """Return an error that points to the line of the key at `location`."""
        return EvhError(problem, remedy, file=self.shown_as, line=self.line_of(location))

    @cached_property
    def _root(self) -> Any:
        return yaml.compose(self.data, _Loader)


def read_yaml(path: Path, model: type[A], shown_as: str) -> A:
    return YamlFile(yaml_bytes(path, shown_as), shown_as).read(model)


def line_of(path: Path, *location: str | int) -> int | None:
    """Return the line of a key in a file that `read_yaml` accepts."""
    return YamlFile(path.read_bytes(), path.name).line_of(location)


def yaml_bytes(path: Path, shown_as: str) -> bytes:
    if not path.is_file():
        raise EvhError("there is no such file", "Check the path.", file=shown_as)
    if path.stat().st_size > MAX_YAML_BYTES:
        raise EvhError(
            f"this file is past the limit of {MAX_YAML_BYTES // MIB} MiB for YAML",
            "Keep bulky data in files of its own.",
            file=shown_as,
        )
    return path.read_bytes()


def _check_limits(data: bytes) -> None:
    """Refuse deep nesting and alias bombs from the parser's events, before any value is built."""
    values = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # anchor: its values and its height
    opened: list[tuple[str | None, int]] = []  # anchor, and the values counted before it
    deepest = [0]  # for each open collection, the greatest depth reached inside it
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            anchored.pop(event.anchor, None)
            deepest.append(len(opened))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), depth = opened.pop(), deepest.pop()
            anchored[anchor] = (values - before, depth - len(opened))
            deepest[-1] = max(deepest[-1], depth)
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 1000
            anchored[event.anchor] = (size, 0)
            values += size
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise _at(event, f"the alias `*{event.anchor}` names no finished anchor")
            size, height = anchored[event.anchor]
            values += size
            deepest[-1] = max(deepest[-1], len(opened) + height)
        if deepest[-1] > MAX_NESTING:
            raise _at(event, _TOO_DEEP)
        if values > MAX_YAML_VALUES:
            raise _at(
                event, f"with aliases expanded it is past the limit of {MAX_YAML_VALUES:,} values"
            )


def _at(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _explain(
    fault: ErrorDetails, location: Location, keys: list[str], model: type[Authored]
) -> tuple[str, str]:
    """Turn a pydantic error into a problem and a remedy for the user."""
    where = f"`{'.'.join(keys)}`: " if keys else ""
    remedy = "Correct it and run the command again."
    match fault["type"]:
        case "extra_forbidden":
            problem = f"unknown key `{'.'.join(keys)}`"
            remedy = suggest(str(location[-1]), _keys_beside(model, location))
        case "missing":
            problem, remedy = f"{where}the key `{location[-1]}` is missing", "Add it."
        case "union_tag_not_found":
            problem, remedy = f"{where}the key `type` is missing", "Add it."
        case "union_tag_invalid":
            tag, known = fault["ctx"]["tag"], re.findall(r"\w+", fault["ctx"]["expected_tags"])
            problem, remedy = f"{where}unknown type `{tag}`", suggest(tag, known)
        case "model_type" | "model_attributes_type" | "dict_type":
            problem = f"{where}expected keys with values, such as `key: value`"
        case "string_type" if isinstance(fault["input"], dict | list):
            problem = f"{where}expected text"
            remedy = "Put text that starts with `{` or `[`, or holds `: `, in quotes."
        case _:
            message = str(fault.get("ctx", {}).get("error") or fault["msg"])
            problem = where + message[:1].lower() + message[1:]
    return problem, remedy


def _keys_on(fields: Any, location: Location) -> list[str]:
    """Return the steps of a location that the file has, without union tags or a missing key."""
    keys = []
    for step in location:
        is_member = isinstance(fields, list) and isinstance(step, int) and step < len(fields)
        if is_member or (isinstance(fields, dict) and step in fields):
            fields = fields[step]
            keys.append(str(step))
    return keys


def _keys_beside(model: type[Authored], location: Location) -> Iterator[str]:
    """Return the keys allowed in the mapping that holds the last step of `location`."""
    root = model.model_json_schema()

    def choices(schema: Any) -> list[dict[str, Any]]:
        if not isinstance(schema, dict):
            return []
        if "$ref" in schema:
            return choices(root["$defs"][schema["$ref"].rpartition("/")[2]])
        options = schema.get("anyOf") or schema.get("oneOf")
        return [found for option in options for found in choices(option)] if options else [schema]

    schemas = choices(root)
    for step in location[:-1]:
        tagged = [
            s for s in schemas if s.get("properties", {}).get("type", {}).get("const") == step
        ]
        below = (
            s.get("properties", {}).get(step) or s.get("items") or s.get("additionalProperties")
            for s in schemas
        )
        schemas = tagged or [found for child in below for found in choices(child)] or schemas
    return (key for schema in schemas for key in schema.get("properties", {}))
