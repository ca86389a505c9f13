"""Refuses a matrix in which a setting would be lost: mistyped, set twice or overridden."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, get_origin

from evaluation_harness.errors import EvhError
from evaluation_harness.store.matrix import (
    Axis,
    Matrix,
    Setting,
    Steps,
    holds_no_keys,
    keys_set_by,
    spellings_of,
)
from evaluation_harness.store.typed_text import options_of
from evaluation_harness.store.yamlfile import Authored, YamlFile
from evaluation_harness.text.spelling import suggest

_CHAT_PARAMS = ("system", "chat", "params")
# A server may ignore a key that it does not know, and the arms would then differ only by chance.
_USUAL_CHAT_PARAMS = (
    "frequency_penalty",
    "max_completion_tokens",
    "max_tokens",
    "presence_penalty",
    "reasoning_effort",
    "response_format",
    "temperature",
    "tool_choice",
    "top_k",
    "top_p",
)
_SLIP_LIKENESS = 0.85
_NUMBERING = re.compile(r"\d+|_[^_]\Z")


def check_matrix(file: YamlFile, matrix: Matrix, model: type[Authored]) -> None:
    """Raise if the matrix sets a key that the model lacks, or sets one key twice."""
    for axis in matrix.axes:
        for setting in axis.settings:
            _check_path(file, setting, model)
    earlier = _SetKeys()
    for axis in matrix.axes:
        _check_axis(file, axis, earlier)


def check_cell(file: YamlFile, settings: Collection[Setting], fields: Mapping[str, Any]) -> None:
    """Raise if one of a cell's params is overridden or looks mistyped.

    `fields` are those of a valid arm. Any key may be a param, so only a near miss of a known one
    can be detected.
    """
    usual = _USUAL_CHAT_PARAMS if fields["system"].get("chat") else ()
    for setting in settings:
        holder, key = setting.steps[:-1], setting.steps[-1]
        if holder not in (("params",), _CHAT_PARAMS):
            continue
        if holder == _CHAT_PARAMS and key in fields.get("params", {}):
            raise file.fault(
                f"`{setting.path}` would not be sent, since `params.{key}` overrides it",
                f"Set `params.{key}` in one place.",
                *setting.location,
            )
        known = {*usual, *_keys_at(file.fields, ("params",)), *_keys_at(file.fields, _CHAT_PARAMS)}
        if meant := _slip_for(key, known):
            raise file.fault(
                f"`{setting.path}` looks mistyped",
                f"Did you mean `{'.'.join((*holder, meant))}`? If it is right, give it a value "
                "outside the matrix too.",
                *setting.location,
            )


class _SetKeys:
    """Tracks the keys that settings have set, to find a later setting that sets one again."""

    def __init__(self) -> None:
        self._whole: dict[Steps, Setting] = {}
        self._inside: dict[Steps, Setting] = {}

    def add(self, setting: Setting) -> None:
        self._whole |= dict.fromkeys(spellings_of(setting), setting)
        self._inside |= dict.fromkeys(keys_set_by(setting), setting)

    def rival_of(self, setting: Setting) -> Setting | None:
        rivals = [self._inside.get(steps) for steps in spellings_of(setting)]
        rivals += [self._whole.get(steps) for steps in keys_set_by(setting)]
        return next(filter(None, rivals), None)


def _check_axis(file: YamlFile, axis: Axis, earlier: _SetKeys) -> None:
    for settings in axis.values.values():
        own = _SetKeys()
        for setting in settings:
            if rival := own.rival_of(setting):
                problem = f"one value sets both `{rival.path}` and `{setting.path}`"
                raise file.fault(problem, "Keep one.", *setting.location)
            if rival := earlier.rival_of(setting):
                path = max(setting, rival, key=lambda one: len(one.steps)).path
                raise file.fault(
                    f"the axes `{rival.location[1]}` and `{axis.name}` both set `{path}`",
                    "Set it in one of them.",
                    *setting.location,
                )
            own.add(setting)
    for setting in axis.settings:
        earlier.add(setting)


def _check_path(file: YamlFile, setting: Setting, model: type[Authored]) -> None:
    known = _keys_of(model)
    for depth in range(1, len(setting.steps) + 1):
        holds = known.get(setting.steps[:depth])
        if holds is None:
            raise _unknown_key(file, setting, depth - 1, known)
        if holds is dict:
            return
        if holds is object and depth < len(setting.steps):
            raise holds_no_keys(file, setting, depth)


def _unknown_key(
    file: YamlFile, setting: Setting, depth: int, known: Collection[Steps]
) -> EvhError:
    before, (wrong, *after) = setting.steps[:depth], setting.steps[depth:]
    beside = [steps[-1] for steps in known if steps[:-1] == before]
    tail = (wrong, *after)
    elsewhere = [steps for steps in known if steps[-len(tail) :] == tail]
    written = [steps for steps in elsewhere if _keys_at(file.fields, steps[:-1])]
    close = get_close_matches(wrong.lower(), beside, n=1, cutoff=0.7)
    meant = [*written, *elsewhere, *((*before, key, *after) for key in close)]
    if meant:
        remedy = f"Did you mean `{'.'.join(meant[0])}`?"
    elif after:
        remedy = suggest(wrong, beside)
    else:
        remedy = f"Did you mean `params.{wrong}`? The keys here are: {', '.join(beside)}."
    return file.fault(f"unknown key `{setting.path}`", remedy, *setting.location)


@cache
def _keys_of(model: type[Authored]) -> dict[Steps, type]:
    """Map each key of a model to what it holds.

    That is a nested model, `dict` for a mapping with any keys, or `object` for a value with no
    keys.
    """

    def walk(holder: type[Authored], before: Steps) -> Iterator[tuple[Steps, type]]:
        for name, field in holder.model_fields.items():
            steps, options = (*before, name), options_of(field.annotation)
            if isinstance(inner := options[0], type) and issubclass(inner, Authored):
                yield steps, inner
                yield from walk(inner, steps)
            else:
                yield steps, dict if get_origin(inner) is dict else object

    return dict(walk(model, ()))


def _keys_at(fields: Any, steps: Steps) -> list[str]:
    for step in steps:
        fields = fields.get(step) if isinstance(fields, dict) else None
    return list(map(str, fields)) if isinstance(fields, dict) else []


def _slip_for(key: str, known: Collection[str]) -> str | None:
    """Return the known key that `key` seems to be a typo of, or None.

    Keys that differ only in their numbering, as `layer1` and `weight_a` do from their siblings, are
    not typos.
    """
    if key in known:
        return None
    others = [one for one in known if _NUMBERING.sub("", one) != _NUMBERING.sub("", key)]
    return next(iter(get_close_matches(key.lower(), sorted(others), 1, _SLIP_LIKENESS)), None)
