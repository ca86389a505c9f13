"""Expands an arm file's `matrix` into cells: one arm for each combination of its axes' values.

This works on the raw YAML, before validation. Each cell is then read as an ordinary arm's file
would be, so the two cannot behave differently.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from evaluation_harness.dotted import steps_of
from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_ID_LENGTH, MAX_MATRIX_ARMS, MAX_NESTING
from evaluation_harness.store.credential_names import KEY_NAME
from evaluation_harness.store.typed_text import Unquoted
from evaluation_harness.store.yamlfile import Location, YamlFile

MATRIX = "matrix"

Steps = tuple[str, ...]

_VALUE_NAME = re.compile(r"[+-]?\.?\w[\w\u0300-\u0e7f.:/+=-]*")
_OWN_KEYS = re.compile(r"\b((?:params|headers|artifacts)\.).*", re.DOTALL)
_NAMED_FORM = "name the values, as in `AXIS: {NAME: {dotted.path: value}}`"
# A text is given inline or as a file, so these pairs are each one setting.
_TWINS: dict[Steps, Steps] = {
    ("system", "chat", one): ("system", "chat", other)
    for key in ("prompt", "system_prompt")
    for one, other in ((key, f"{key}_file"), (f"{key}_file", key))
}


@dataclass(frozen=True)
class Setting:
    """One key that a value of an axis sets."""

    steps: Steps
    value: object
    location: Location

    @property
    def path(self) -> str:
        return ".".join(self.steps)


@dataclass(frozen=True)
class Axis:
    """One dimension of a matrix: its values by name, each with the settings that it applies."""

    name: str
    """The axis's name. For the short form, a list of values, it is the dotted path that it sets."""
    is_short: bool
    values: Mapping[str, tuple[Setting, ...]]

    @property
    def outline(self) -> str:
        """The axis's name without any key that the author made up.

        Such a key is part of the arms' settings, which may be private.
        """
        return _OWN_KEYS.sub(r"\1…", self.settings[0].path) if self.is_short else self.name

    @property
    def settings(self) -> list[Setting]:
        return [setting for settings in self.values.values() for setting in settings]


@dataclass(frozen=True)
class Matrix:
    """A parsed `matrix`: its axes, and the arms that they make."""

    name: str
    """The stem of its file."""
    axes: tuple[Axis, ...]
    cells: Mapping[str, tuple[str, ...]]
    """Each arm's value on each axis. The last axis varies fastest."""

    def settings_of(self, arm: str) -> list[Setting]:
        """Return an arm's settings in the order to apply them: a mapping before a key inside it."""
        chosen = zip(self.axes, self.cells[arm], strict=True)
        settings = [setting for axis, value in chosen for setting in axis.values[value]]
        return sorted(settings, key=lambda setting: len(setting.steps))

    def location_of(self, arm: str, location: Location) -> Location | None:
        """Return where the matrix sets one of the arm's keys, or None if the base sets it.

        The base is the part of the file outside `matrix`.
        """
        for setting in reversed(self.settings_of(arm)):
            if tuple(location[: len(setting.steps)]) == setting.steps:
                return (*setting.location, *location[len(setting.steps) :])
        return None


def read_matrix(file: YamlFile, name: str) -> Matrix:
    given = file.fields[MATRIX]
    if not isinstance(given, dict) or not given:
        remedy = f"Write an axis as `params.temperature: [0, 0.7]`, or {_NAMED_FORM}."
        raise file.fault("`matrix` holds no axes", remedy, MATRIX)
    size = prod(len(one) if isinstance(one, dict | list) else 0 for one in given.values())
    if size > MAX_MATRIX_ARMS:
        makes = f"{size:,}" if size < 10**12 else "countless"
        raise file.fault(
            f"this matrix makes {makes} arms, which is past the limit of {MAX_MATRIX_ARMS}",
            "Leave out some values, or split it into several files.",
            MATRIX,
        )
    axes = tuple(_read_axis(file, str(axis), values) for axis, values in given.items())
    cells: dict[str, tuple[str, ...]] = {}
    for values in product(*(axis.values for axis in axes)):
        arm = ".".join((name, *values))
        if len(arm) > MAX_ID_LENGTH:
            problem = f"an arm's name would be longer than {MAX_ID_LENGTH} characters"
            raise file.fault(problem, "Give the values shorter names.", MATRIX)
        if (other := cells.setdefault(arm, values)) != values:
            axis, value = next(
                (a, v) for a, v, o in zip(axes, values, other, strict=True) if v != o
            )
            raise file.fault(
                f"two cells of the matrix would both be named `{arm}`",
                "Rename a value that has a dot in it.",
                MATRIX,
                axis.name,
                list(axis.values).index(value) if axis.is_short else value,
            )
    return Matrix(name, axes, cells)


def fields_of(file: YamlFile, matrix: Matrix, arm: str) -> dict[str, Any]:
    """Return what the arm's file would hold if the arm had a file of its own."""
    fields = {key: value for key, value in file.fields.items() if key != MATRIX}
    for setting in matrix.settings_of(arm):
        holder = fields
        for depth, step in enumerate(setting.steps[:-1], 1):
            inner = {} if holder.get(step) is None else holder[step]
            if not isinstance(inner, dict):
                raise holds_no_keys(file, setting, depth)
            # Cells share the base, so each mapping on the way is copied.
            holder[step] = dict(inner)
            holder = holder[step]
        holder[setting.steps[-1]] = setting.value
        if setting.steps in _TWINS and setting.value is not None:
            holder.pop(_TWINS[setting.steps][-1], None)
    return fields


def holds_no_keys(file: YamlFile, setting: Setting, depth: int) -> EvhError:
    """Return the error for a setting whose path leads through a value that is not a mapping."""
    outer = ".".join(setting.steps[:depth])
    return file.fault(
        f"`{setting.path}` leads through `{outer}`, which holds no keys",
        f"Set `{outer}` as a whole.",
        *setting.location,
    )


def keys_set_by(setting: Setting) -> Iterator[Steps]:
    """Yield the key that a setting sets, and each key inside its value."""
    waiting = [(setting.steps, setting.value)]
    for steps, value in waiting:
        yield steps
        if isinstance(value, dict):
            waiting += [((*steps, str(key)), member) for key, member in value.items()]


def spellings_of(setting: Setting) -> list[Steps]:
    """Return the keys that a setting replaces.

    These are its own key and, for a prompt, the other way to give one: inline or as a file.
    """
    twin = _TWINS.get(setting.steps) if setting.value is not None else None
    return [setting.steps, *filter(None, [twin])]


def _read_axis(file: YamlFile, name: str, given: object) -> Axis:
    if not isinstance(given, dict | list) or not given:
        remedy = f"List them, as in `[0, 0.7]`, or {_NAMED_FORM}."
        raise file.fault(f"the axis `{name}` has no values", remedy, MATRIX, name)
    if isinstance(given, list):
        return Axis(name, True, _listed_values(file, name, given))
    values = {}
    for key, settings in given.items():
        at = (MATRIX, name, value := _value_name(file, name, key, (MATRIX, name, str(key))))
        if not isinstance(settings, dict | None):
            raise file.fault(
                f"the value `{value}` of the axis `{name}` does not say which keys it sets",
                f"Write `{value}: {{dotted.path: value}}`, or `{value}: {{}}` to set none.",
                *at,
            )
        values[value] = tuple(
            _setting(file, str(path), one, (*at, str(path)))
            for path, one in (settings or {}).items()
        )
    return Axis(name, False, values)


def _listed_values(file: YamlFile, path: str, given: list[Any]) -> dict[str, tuple[Setting, ...]]:
    is_secret = KEY_NAME.search(".".join(steps_of(path)))
    if is_secret and any(isinstance(value, str) for value in given):
        raise file.fault(
            f"the values of `{path}` may be secrets, and would be public in the arms' names",
            f"Instead, {_NAMED_FORM}.",
            MATRIX,
            path,
        )
    values: dict[str, tuple[Setting, ...]] = {}
    for index, value in enumerate(given):
        at = (MATRIX, path, index)
        if (name := _value_name(file, path, value, at)) in values:
            problem = f"the axis `{path}` has the value `{name}` twice, so two arms have one name"
            raise file.fault(problem, "Remove one.", *at)
        values[name] = (_setting(file, path, value, at),)
    return values


def _value_name(file: YamlFile, axis: str, value: object, at: Location) -> str:
    name = value.text if isinstance(value, Unquoted) else "null" if value is None else value
    if isinstance(name, str) and _VALUE_NAME.fullmatch(name) and not re.search(r"//|\.\.", name):
        return name
    remedy = "A name takes letters, digits and `_ . - : / + =`, and is no web address."
    raise file.fault(
        f"a value of the axis `{axis}` cannot be part of an arm's name",
        f"{remedy} For anything else, {_NAMED_FORM}.",
        *at,
    )


def _setting(file: YamlFile, path: str, value: object, at: Location) -> Setting:
    is_quoted = '["' in path or "['" in path
    steps = steps_of(path) if is_quoted else tuple(path.split("."))
    if not all(step and step == step.strip() for step in steps) or len(steps) > MAX_NESTING:
        problem = f"`{path[:MAX_ID_LENGTH]}` is not a dotted path"
        raise file.fault(problem, "Write it as in `system.chat.model`.", *at)
    return Setting(steps if is_quoted else _as_in_base(file.fields, steps), value, at)


def _as_in_base(base: object, steps: Steps) -> Steps:
    """Rejoin the steps of a path wherever they spell a key of the base that contains dots."""
    for end in range(1, len(steps) + 1):
        if isinstance(base, dict) and (key := ".".join(steps[:end])) in base:
            return (key, *_as_in_base(base[key], steps[end:]))
    return steps
