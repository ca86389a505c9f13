"""Works out how the settings, prompts and files of a run differ from those of an earlier run."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue

from evaluation_harness.store.fingerprints import place_of
from evaluation_harness.store.runs import Run
from evaluation_harness.store.system_config import SystemConfig

PROMPTS = {
    "system.chat.prompt": "system.chat.prompt_file",
    "system.chat.system_prompt": "system.chat.system_prompt_file",
}
# The keys inside these settings are names that the author chose.
_OPEN_ENDED = ("params", "system.chat.params", "system.http.artifacts", "system.http.headers")
_LONGEST_INLINE = 60


@dataclass(frozen=True)
class Change:
    """One setting, file or variable that differs between two runs.

    If it has neither values nor `lines`, all that is known is that its hash differs.
    """

    kind: Literal["setting", "file", "variable"]
    name: str
    """A setting's dotted path, a file's path, or a variable's name."""
    before: str | None = None
    after: str | None = None
    """With `before`, the short value in each run, as JSON. None where it is not set."""
    lines: list[str] | None = None
    """For a prompt or a long value: a unified diff, with no file header."""

    @property
    def summary(self) -> str:
        """The change in one line, such as `params.temperature: 0 → 0.7`, or just its name."""
        name = f"${{{self.name}}}" if self.kind == "variable" else self.name
        if self.before is None and self.after is None:
            return name
        return f"{name}: {self.before or 'not set'} → {self.after or 'not set'}"

    @property
    def outline(self) -> str:
        """What changed, without any name or value of the author's, so it is safe to publish."""
        if self.kind != "setting":
            return {"file": "a file that it uses", "variable": "an environment variable"}[self.kind]
        return next((key for key in _OPEN_ENDED if self.name.startswith(f"{key}.")), self.name)


def kept_text(config: SystemConfig | None) -> dict[str, JsonValue] | None:
    """Return the readable parts of a run's config, without its hashes."""
    return config.model_dump(include={"settings", "variables", "prompts"}) if config else None


def without_texts(kept: Mapping[str, Any]) -> dict[str, JsonValue]:
    """Return the result of `kept_text` with `…` in place of every prompt and every long value."""
    short = dict(flattened(kept["settings"]))

    def pruned(value: Any, key: str) -> Any:
        if key in short:
            return "…" if _is_text(short, key) else value
        return {name: pruned(one, f"{key}.{name}" if key else name) for name, one in value.items()}

    prompts = dict.fromkeys(kept["prompts"], "…")
    return {**kept, "settings": pruned(kept["settings"], ""), "prompts": prompts}


def changes_between(
    runs: tuple[Run, Run], configs: tuple[SystemConfig | None, SystemConfig | None]
) -> tuple[list[Change], list[str]]:
    """Return the changes from the first run to the second, and their safe-to-publish outlines."""
    (first, second), (old, new) = (run.system for run in runs), configs
    if first is None or second is None:
        return [], []
    named = list(_settings(old, new)) if old and new else []
    others = [*_files(first.files, second.files, old, new)]
    values = [config.variables if config else {} for config in configs]
    for name in sorted(first.env.keys() & second.env.keys()):
        if first.env[name] != second.env[name]:
            then, now = (_short(own, name) for own in values)
            others.append(Change("variable", name, now and then, then and now))
    outlines = [*(outline for _, outline in named), *(change.outline for change in others)]
    return [*(change for change, _ in named), *others], list(dict.fromkeys(outlines))


def note_on(
    runs: tuple[Run, Run], configs: tuple[SystemConfig | None, SystemConfig | None], n_changes: int
) -> str:
    """Return a sentence that explains why no changed settings can be listed, or "" if some can."""
    first, second = runs
    if first.system is None or second.system is None:
        return "The settings of imported results are unknown."
    if None in configs:
        which = "earlier run" if configs[1] else "later run" if configs[0] else "two runs"
        return f"The settings of the {which} are unknown: an earlier evh did not keep them."
    if n_changes:
        return ""
    if first.system.sha256 != second.system.sha256:
        return "What changed is not among the settings that a run keeps."
    return "The settings are the same" + (
        ": it was run again with --fresh." if second.fresh else "."
    )


def _settings(old: SystemConfig, new: SystemConfig) -> Iterator[tuple[Change, str]]:
    before, after = dict(flattened(old.settings)), dict(flattened(new.settings))
    edited = {key for key, then in old.masked.items() if new.masked.get(key, then) != then}
    for key in sorted(before.keys() | after.keys() | edited):
        then, now = before.get(key), after.get(key)
        short = [_short(before, key), _short(after, key)]
        if short[0] == short[1]:
            if key in edited:
                yield (change := Change("setting", key)), change.outline
            continue
        file = after.get(PROMPTS.get(key, ""))
        if _is_text(before, key) or _is_text(after, key):
            lines = _unified(_as_text(then), _as_text(now))
            is_same_file = isinstance(file, str) and file == before.get(PROMPTS[key])
            setting = Change("setting", key, lines=lines)
            yield (
                (Change("file", str(file), lines=lines) if is_same_file else setting),
                setting.outline,
            )
        else:
            change = Change("setting", key, short[0], short[1])
            yield change, change.outline


def _files(
    first: Mapping[str, str | None],
    second: Mapping[str, str | None],
    old: SystemConfig | None,
    new: SystemConfig | None,
) -> Iterator[Change]:
    """Yield a change for each file whose hash differs between two runs.

    A file that only one run read may have been the same in both, so it counts only if it is
    declared.
    """
    then, now = dict(first), dict(second)
    declared: set[str] = set()
    if old and new:
        then, now = then | old.declared_files, now | new.declared_files
        declared = {*old.declared_files, *new.declared_files, *old.prompts, *new.prompts}
    keys = sorted((then.keys() & now.keys()) | declared)
    for path in dict.fromkeys(place_of(key) for key in keys if then.get(key) != now.get(key)):
        texts = [
            config and config.prompts.get(path, None if hashes.get(path) else "")
            for config, hashes in ((old, then), (new, now))
        ]
        is_kept = None not in texts and any(texts)
        yield Change("file", path, lines=_unified(*map(str, texts)) if is_kept else None)


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each setting as a dotted path and a value. The value of a param is not split up."""
    for key, value in settings.items():
        if isinstance(value, dict) and value and prefix.removesuffix(".") not in _OPEN_ENDED:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_text(values: Mapping[str, object], key: str) -> bool:
    """Return whether the value is a prompt or is long, and so is shown as a diff of lines."""
    short = _short(values, key) or ""
    is_own_prompt = "prompt" in key.lower() and not key.endswith("_file") and " " in short
    return key in PROMPTS or is_own_prompt or len(short) > _LONGEST_INLINE


def _short(values: Mapping[str, object], key: str) -> str | None:
    return json.dumps(values[key], ensure_ascii=False) if key in values else None


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, indent=2, ensure_ascii=False)


def _unified(before: str, after: str) -> list[str]:
    """Return a unified diff of two texts, without the file header.

    The texts are split only at line feeds, so that an added or removed final line feed shows.
    """
    old, new = (text.split("\n") if text else [] for text in (before, after))
    if all(lines[-1:] in ([], [""]) for lines in (old, new)):
        old, new = old[:-1], new[:-1]
    return list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
