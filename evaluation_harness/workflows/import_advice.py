"""The advice that `evh import-run` prints about data that it left out, and what to do next."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator, Sequence

from pydantic import JsonValue

from evaluation_harness.datasets.fields import field_names, same_field
from evaluation_harness.datasets.items import Item
from evaluation_harness.dotted import leaves
from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.task_log import quoted
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.project import SETTINGS_FILE, Project
from evaluation_harness.store.settings import Category, read_settings
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES
from evaluation_harness.text.phrasing import listed

_FEWEST_WORDS = 4
# For each part of an answer: its name in messages, and the `egress` categories that publish it.
_NEEDS: dict[str, tuple[str, tuple[Category, ...]]] = {
    "output": ("outputs", ("raw_outputs",)),
    "transcript": ("transcripts", ("raw_inputs", "raw_outputs", "artifacts")),
    "system": ("their system messages (except one inside an input)", ("system_config",)),
    "reasons": ("the scores' reasons", ("judge_rationales",)),
}


def unread_columns(found: CollectedResults, items: Sequence[Item]) -> Iterator[str]:
    """Yield a warning for each thing that the files hold and the new dataset will lack."""
    is_table = _has_table(found)
    if unsteady := sorted(found.unsteady_fields):
        how = " To read a column, give it a role with `--column ROLE=COLUMN`." * is_table
        names = listed(f"{'the rest of ' * (n in found.partly_read)}`{n}`" for n in unsteady)
        yield f"Left out {names}, which two rows of one item give differently.{how}"
        if is_table and (parts := _steady_values(found, unsteady)):
            yield (
                f"These parts are the same in all of an item's rows: {quoted(list(parts))}. Each "
                "can be its `input`, its `label` or a `field.NAME`."
            )
    if is_table and all(item.input is None for item in items) and (path := _likely_input(found)):
        yield (
            "The items have no input, so they are known by their ids alone. A dataset never "
            "changes: to give them one, import with a new --dataset-id and an option such as "
            f"`--column input={shlex.quote(path)}`."
        )


def withheld_text(project: Project, found: CollectedResults) -> str | None:
    """Return a warning about imported text that the site would withhold, if there is any."""
    rows = [answer.row for arm in found.arms.values() for answer in arm.answers.values()]
    held = {part for row in rows for part in row}
    if any(one["role"] in INSTRUCTING_ROLES for row in rows for one in row.get("transcript", ())):
        held.add("system")
    allowed = read_settings(project).egress
    lacking = {
        name: absent
        for part, (name, needed) in _NEEDS.items()
        if part in held and (absent := [one for one in needed if one not in allowed])
    }
    if not lacking:
        return None
    wanted = dict.fromkeys([*allowed, *(one for absent in lacking.values() for one in absent)])
    return (
        f"A site withholds {listed(lacking)} until `egress` allows them. If they may be published, "
        f"write `egress: [{', '.join(wanted)}]` in {SETTINGS_FILE}, which then holds for all the "
        "project's data. `evh catalog --private` shows everything, to you alone."
    )


def not_added(
    found: CollectedResults, existing: ExistingDataset, dataset: Dataset
) -> Iterator[str]:
    """Yield a warning if a table has fields, inputs or labels that the existing dataset lacks."""
    items = found.items.values() if _has_table(found) else []
    kept = {name for entry in read_entries(existing.project, dataset) for name in entry["fields"]}
    new = [name for name in field_names(items) if not same_field(name, kept)]
    lost = [quoted(new)] if new else []
    if any(item.input is not None and existing.hashes[item.id] is None for item in items):
        lost.append("the inputs")
    if any(item.labels for item in items) and not find_gold(existing.project, dataset):
        lost.append("the labels")
    if lost:
        yield (
            f"Left out {listed(lost)}: `{existing.name}` was made without them, and a dataset "
            "never changes. To have them, import with a new --dataset-id."
        )


def _has_table(found: CollectedResults) -> bool:
    return any(arm.tool == "table" for arm in found.arms.values())


def _steady_values(found: CollectedResults, columns: Collection[str]) -> dict[str, JsonValue]:
    """Return the first item's values, by dotted path, on which every item's rows agree."""
    first = next(iter(found.items.values()))
    values = leaves({name: value for name, value in first.fields.items() if name in columns})
    return {path: value for path, value in values.items() if path not in found.unsteady_parts}


def _likely_input(found: CollectedResults) -> str | None:
    """Guess the input column: the one with the most words, if more than a name or category has."""
    values = _steady_values(found, field_names(found.items.values()))
    words = {path: len(text.split()) for path, text in values.items() if isinstance(text, str)}
    longest = max(words, key=words.__getitem__, default=None)
    return longest if longest and words[longest] >= _FEWEST_WORDS else None
