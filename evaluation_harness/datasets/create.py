"""Makes a dataset from items, in two steps: `draft_dataset` checks, and `write_dataset` writes.

Every check comes before any file is written, and the header is written last. A caller makes its own
checks between the two steps.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from evaluation_harness.datasets.doubts import doubts_on_description, doubts_on_items
from evaluation_harness.datasets.fields import field_names, find_field, respelt, typed
from evaluation_harness.datasets.items import Item, check_ids, read_items
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.errors import EvhError
from evaluation_harness.store.content import is_materialized
from evaluation_harness.store.datasets import (
    Dataset,
    MadeFrom,
    dataset_exists,
    dataset_file,
    entries_file,
    lineage,
    read_dataset,
    sources_file,
)
from evaluation_harness.store.fieldsets import FIELDSETS, FieldSpec
from evaluation_harness.store.hashing import digest, digest_bytes, digest_file
from evaluation_harness.store.labels import SET_HEADER, LabelSet, label_sets_folder
from evaluation_harness.store.names import check_name
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.stored import entries_of, read_stored, rows_to_bytes
from evaluation_harness.store.writing import write_file
from evaluation_harness.text.phrasing import count, evh_command, excerpt, listed

# What a refusal calls each part of a header that can differ.
_PARTS = {
    "sha256": "items",
    "entries_sha256": "items",
    "description": "description",
    "tags": "tags",
    "fieldset": "fields",
    "fields": "fields",
    "group_by": "grouping",
}


@dataclass(frozen=True)
class Draft:
    """A dataset that has passed every check, and is not yet written."""

    dataset: Dataset
    entries: list[Entry]
    entries_data: bytes
    sources_data: bytes | None
    parent: Dataset | None
    exists: bool
    """Whether the project already holds this very dataset."""
    n_added: int
    n_replaced: int
    """Together with `n_added` and `n_dropped`: how a version differs from its parent."""
    n_dropped: int
    warnings: Sequence[str] = ()


def draft_dataset(
    project: Project,
    name: str,
    items: Sequence[Item],
    options: DatasetOptions,
    made_from: MadeFrom,
    drop: Collection[str] = (),
) -> Draft:
    """Check the items and build a dataset from them in memory, without writing anything.

    A split holds only `items`. Any other child of `made_from.parent` also keeps the parent's items,
    except for the ids in `drop`.
    """
    check_name(name, "dataset")
    if not items and not drop:
        raise EvhError("there are no items to make a dataset of", "Give it at least one.")
    check_ids(items)
    parent = read_parent(project, name, made_from.parent)
    declared = dict(parent.fields) if parent else {}
    if options.fieldset:
        declared |= FIELDSETS.read(project, options.fieldset).fields
    kept = read_items(project, parent) if parent and made_from.kind != "split" else []
    kept = _without(kept, drop, items, made_from.parent) if drop else kept
    spellings = [*declared, *options.named_fields]
    merged = list({item.id: item for item in [*kept, *respelt(items, spellings)]}.values())
    specs = _field_specs(merged, declared, options)
    final = typed(merged, specs, options.date_format)
    entries, sources = _rows(final)
    entries_data = rows_to_bytes(entries)
    group_by = find_field(options.group_by, specs) if options.group_by else None
    dataset = Dataset(
        format=2 if made_from.kind == "drop" else 1,
        dataset=name,
        sha256=identity(entries),
        n_items=len(entries),
        entries_sha256=digest_bytes(entries_data),
        sources_sha256=digest_bytes(sources) if sources else None,
        description=options.description or (parent.description if parent else ""),
        tags={**(parent.tags if parent else {}), **options.tags},
        text="hidden" if options.hide_text or _inherits_hiding(project, parent) else "shown",
        fieldset=options.fieldset or (parent.fieldset if parent else None),
        fields=specs,
        group_by=group_by or (parent.group_by if parent and parent.group_by in specs else None),
        made_from=made_from,
    )
    project.inside(sources_file(project, name))
    project.inside(dataset_file(project, name))
    exists = dataset_exists(project, name)
    if exists:
        dataset = _same_as_stored(project, dataset, options)
    elif any(entry["sha256"] is None for entry in entries):
        _require_no_old_labels(project, name)
    # Python takes 1, 1.0 and True for equal, and an arm is given them as they are.
    given = ((old, new) for old, new in zip(kept, merged, strict=False) if old is not new)
    n_replaced = sum(digest(old.input) != digest(new.input) for old, new in given)
    n_added = len(merged) - len(kept)
    doubts = [] if made_from.kind == "split" else list(doubts_on_items(final, len(kept)))
    doubts += doubts_on_description(options.description)
    doubts += _opened_by_fieldset(dataset, parent, options) if parent else ()
    changes = (n_added, n_replaced, len(set(drop)))
    return Draft(dataset, entries, entries_data, sources, parent, exists, *changes, doubts)


def write_dataset(project: Project, draft: Draft) -> bool:
    """Write a drafted dataset's files, and return whether any had to be written.

    The header is written last. Until it is there the dataset does not exist, and repeating the
    command completes it.
    """
    dataset = draft.dataset
    files = [
        (sources_file(project, dataset.dataset), draft.sources_data, dataset.sources_sha256),
        (entries_file(project, dataset.dataset), draft.entries_data, dataset.entries_sha256),
    ]
    wrote = not draft.exists
    for path, data, sha256 in files:
        if data is not None and not (path.is_file() and digest_file(path) == sha256):
            write_file(project, path, data)
            wrote = True
    if not draft.exists:
        write_file(project, dataset_file(project, dataset.dataset), dataset.to_bytes())
    return wrote


def identity(entries: Sequence[Entry]) -> str:
    """Hash the items' ids, input hashes and fields, which together identify a dataset.

    Runs and scores cite this hash, so golden tests freeze it.
    """
    return digest([[entry["item"], entry["sha256"], entry["fields"]] for entry in entries])


def read_parent(project: Project, name: str, parent: str | None) -> Dataset | None:
    """Read the parent of a dataset that is to be called `name`. Raise if that makes a cycle."""
    if parent is None:
        return None
    found = read_dataset(project, parent)
    if any(name in (one.dataset, one.made_from.parent) for one in lineage(project, found)):
        raise EvhError(
            f"`{name}` cannot be made from `{parent}`: it would be its own ancestor",
            "A dataset never changes. Give the new version an id of its own.",
        )
    return found


def already_exists(name: str, difference: str) -> EvhError:
    """Return the error for a dataset that exists under this name with different contents."""
    return EvhError(
        f"the dataset `{name}` already exists, and differs from this one in its {difference}",
        "A dataset never changes. Give this one another --dataset-id; "
        f"with `--from {name}` it is a new version, which keeps the items and labels.",
    )


def _without(
    kept: Sequence[Item], drop: Collection[str], new: Sequence[Item], parent: str | None
) -> list[Item]:
    dropped, known = set(drop), {item.id for item in kept}
    if unknown := sorted(dropped - known):
        raise EvhError(
            f"--drop names {count(len(unknown), 'item')} that `{parent}` does not hold",
            f"`evh dataset-items --dataset-id {parent}` lists the ids.",
            detail=excerpt(unknown),
        )
    for item in new:
        if item.id in dropped:
            raise item.error(
                "this item is both given and dropped",
                "To replace an item, give it and do not drop it. To drop it, leave it out here.",
            )
    if dropped == known and not new:
        raise EvhError(f"that drops every item of `{parent}`", "A dataset needs at least one.")
    return [item for item in kept if item.id not in dropped]


def _opened_by_fieldset(
    dataset: Dataset, parent: Dataset, options: DatasetOptions
) -> Iterator[str]:
    asked = {find_field(name, dataset.fields) for name in options.public_fields}
    for name, spec in dataset.fields.items():
        was_private = name in parent.fields and not parent.fields[name].public
        if spec.public and was_private and name not in asked:
            yield (
                f"`{name}` is private in `{parent.dataset}`, and the field set makes it public "
                f"here. To undo that: "
                f"{evh_command('dataset-edit', dataset.dataset, '--private-field', name)}."
            )


def _require_no_old_labels(project: Project, name: str) -> None:
    """Raise if labels remain from a deleted dataset of this name.

    The new items have no inputs to compare, so one would take an old item's label by its id alone.
    """
    for folder in entries_of(label_sets_folder(project, name), "*/"):
        # A table's labels are written first, so those may be this command's own earlier attempt.
        if read_stored(project, folder / SET_HEADER, LabelSet).provenance.source != "table":
            raise EvhError(
                f"these labels are of an earlier dataset `{name}`, and the new items have no "
                "inputs to show that they are the same",
                "Give another --dataset-id, or delete that dataset's labels and references.",
                file=project.relative(folder),
            )


def _inherits_hiding(project: Project, parent: Dataset | None) -> bool:
    return parent is not None and any(one.text == "hidden" for one in lineage(project, parent))


def _field_specs(
    items: Sequence[Item], declared: dict[str, FieldSpec], options: DatasetOptions
) -> dict[str, FieldSpec]:
    specs = {name: declared.get(name, FieldSpec()) for name in field_names(items)}
    for name in options.fields:
        find_field(name, specs)
    for name in options.public_fields:
        found = find_field(name, specs)
        specs[found] = specs[found].model_copy(update={"public": True})
    return specs


def _rows(items: Sequence[Item]) -> tuple[list[Entry], bytes | None]:
    """Return the entries, and the bytes of the sources file or None if no item has an input."""
    entries: list[Entry] = []
    for item in items:
        sha256 = None if item.input is None else digest(item.input)
        entry: Entry = {"item": item.id, "sha256": sha256, "fields": item.fields}
        if item.origin:
            entry["origin"] = item.origin
        entries.append(entry)
    if all(item.input is None for item in items):
        return entries, None
    return entries, rows_to_bytes({"item": item.id, "input": item.input} for item in items)


def _differs_by_edits(stored: Dataset, dataset: Dataset) -> bool:
    """Return whether the two differ only in what `evh dataset-edit` can change."""

    def fixed(one: Dataset) -> object:
        types = {name: spec.model_dump(exclude={"public"}) for name, spec in one.fields.items()}
        return one.entries_sha256, one.fieldset, types, one.group_by, one.made_from.parent

    return fixed(stored) == fixed(dataset)


def _same_as_stored(project: Project, dataset: Dataset, options: DatasetOptions) -> Dataset:
    """Return the stored header if making `dataset` only repeats it, or else raise.

    A stored dataset that is hidden stays hidden.
    """
    name = dataset.dataset
    stored = read_dataset(project, name)
    differing = [w for part, w in _PARTS.items() if getattr(stored, part) != getattr(dataset, part)]
    if stored.made_from.parent != dataset.made_from.parent:
        differing.append("parent")
    if differing and not _differs_by_edits(stored, dataset):
        raise already_exists(name, listed(dict.fromkeys(differing)))
    # The command that made a dataset must still restore its inputs after `dataset-edit`.
    if differing and is_materialized(project, stored):
        error = already_exists(name, listed(dict.fromkeys(differing)))
        error.remedy += f" To change only that, use {evh_command('dataset-edit', name)}."
        raise error
    if options.hide_text and stored.text == "shown":
        raise EvhError(
            f"the dataset `{name}` already exists, and its text is not hidden",
            f"Run `evh dataset-hide {name}`.",
        )
    return stored
