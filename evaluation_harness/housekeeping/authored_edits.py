"""Rewrite the names in a goal's or a policy's file, and describe each edit for the user."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from evaluation_harness.housekeeping.yaml_edits import with_names_replaced
from evaluation_harness.store.changes import Change
from evaluation_harness.store.yamlfile import YamlFile
from evaluation_harness.text.phrasing import listed

Replacements = Mapping[str, Mapping[str, Sequence[str]]]
"""For each YAML key and each name written under it, the names to put in its place, if any."""


def rewrite(change: Change, path: Path, replacements: Replacements) -> list[str]:
    """Add the rewritten file to the change.

    Return one line that describes the edits, or an empty list if the file is unchanged.
    """
    file, data = change.project.relative(path), path.read_bytes()
    said: list[str] = []
    places = {key: at for at, key in enumerate(YamlFile(data, file).fields)}
    # From the end, so that an alias is written out before its anchor changes.
    for key in sorted(replacements, key=lambda key: -places.get(key, 0)):
        own = {old: new for old, new in replacements[key].items() if list(new) != [old]}
        if own:
            data = with_names_replaced(data, file, key, own)
            said[:0] = [f"`{key}` {_what_became(old, new)}" for old, new in own.items()]
    if said:
        change.write(path, data)
    return [f"{file}: {'; '.join(said)}"] if said else []


def _what_became(old: str, new: Sequence[str]) -> str:
    others = listed(f"`{name}`" for name in new if name != old)
    if old in new:
        return f"also has {others}, which `{old}` no longer matches"
    return f"has {others} for `{old}`" if new else f"loses `{old}`"
