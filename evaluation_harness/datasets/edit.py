"""Edits the parts of a dataset outside its identity: its description, tags and public fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from evaluation_harness.datasets.doubts import doubts_on_description
from evaluation_harness.datasets.fields import find_field, same_field
from evaluation_harness.errors import EvhError
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset, descendants, lineage, list_datasets
from evaluation_harness.store.fieldsets import FIELDSETS
from evaluation_harness.store.project import Project
from evaluation_harness.text.phrasing import evh_command, listed
from evaluation_harness.text.spelling import suggest


@dataclass(frozen=True)
class Edits:
    """The changes that `evh dataset-edit` is asked to make."""

    description: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    untags: Sequence[str] = ()
    public_fields: Sequence[str] = ()
    private_fields: Sequence[str] = ()


@dataclass(frozen=True)
class Edited:
    """A dataset's header before and after an edit."""

    before: Dataset
    after: Dataset

    def differences(self) -> Iterator[str]:
        """Yield a phrase for each change, such as `a new description`."""
        before, after = self.before, self.after
        if after.description != before.description:
            yield "a new description" if after.description else "no description"
        yield from (f"the tag {k}={v}" for k, v in after.tags.items() if before.tags.get(k) != v)
        yield from (f"no tag {key}" for key in before.tags if key not in after.tags)
        for name, spec in after.fields.items():
            if spec.public != before.fields[name].public:
                yield f"`{name}` as a {'public' if spec.public else 'private'} field"


def draft_edits(project: Project, dataset: Dataset, edits: Edits) -> tuple[list[Edited], list[str]]:
    """Return the headers that the edits change, and any warnings. Nothing is written.

    A field that becomes private also becomes private in the dataset's versions and splits. Those
    that have the description being replaced get the replacement too. Nothing else of theirs
    changes.
    """
    public, private = (
        [find_field(name, dataset.fields) for name in names]
        for names in (edits.public_fields, edits.private_fields)
    )
    if both := [f"`{name}`" for name in public if name in private]:
        raise EvhError(f"{listed(both)} cannot be both public and private", "Give one of the two.")
    described = {} if edits.description is None else {"description": edits.description}
    own = _with_public(dataset, dict.fromkeys(public, True) | dict.fromkeys(private, False))
    edited = [Edited(dataset, own.model_copy(update={**described, "tags": _tags(dataset, edits)}))]
    for heir in descendants(project, dataset):
        after = _with_public(heir, dict.fromkeys(private, False))
        if heir.description == dataset.description != "":
            after = after.model_copy(update=described)
        edited.append(Edited(heir, after))
    heirs = [one.after for one in edited[1:]]
    warnings = [
        *doubts_on_description(edits.description or ""),
        *(note for name in public for note in _not_yet_public(project, dataset, name, heirs)),
        *(note for name in private for note in _still_public(project, dataset, name, heirs)),
    ]
    return [one for one in edited if one.after != one.before], warnings


def _tags(dataset: Dataset, edits: Edits) -> dict[str, str]:
    tags = dict(dataset.tags)
    for given in edits.untags:
        key, has_value, value = (part.strip() for part in given.partition("="))
        if key in edits.tags and not has_value:
            raise EvhError(f"the tag `{key}` is both given and taken away", "Give --tag alone.")
        if key not in dataset.tags or (has_value and dataset.tags[key] != value):
            raise EvhError(
                f"the dataset `{dataset.dataset}` has no tag `{given}`",
                suggest(key, dataset.tags) or "It has no tags at all.",
            )
        tags.pop(key, None)
    return {**tags, **edits.tags}


def _with_public(dataset: Dataset, public: Mapping[str, bool]) -> Dataset:
    fields = {
        name: spec.model_copy(update={"public": public[name]}) if name in public else spec
        for name, spec in dataset.fields.items()
    }
    return dataset.model_copy(update={"fields": fields})


def _not_yet_public(
    project: Project, dataset: Dataset, name: str, heirs: Sequence[Dataset]
) -> Iterator[str]:
    is_hidden = any(one.text == "hidden" for one in lineage(project, dataset))
    if is_hidden and dataset.fields[name].type in ("text", "url"):
        yield f"`{name}` stays withheld: a hidden dataset publishes no text or URL field."
    elif is_hidden:
        yield f"`{dataset.dataset}` stays hidden, but each row's value of `{name}` is published."
    if private := [h.dataset for h in heirs if name in h.fields and not h.fields[name].public]:
        command = evh_command("dataset-edit", private[0], "--public-field", name)
        names = listed(f"`{one}`" for one in private)
        yield f"`{name}` stays private in {names}. Each is changed by itself: {command}."


def _still_public(
    project: Project, dataset: Dataset, name: str, heirs: Sequence[Dataset]
) -> Iterator[str]:
    """Yield a warning for each other place that publishes this field's values, or would."""
    done = {dataset.dataset, *(heir.dataset for heir in heirs)}
    for other in list_datasets(project):
        theirs = None if other.dataset in done else same_field(name, other.fields)
        if theirs and other.fields[theirs].public and _share_items(project, dataset, other):
            command = evh_command("dataset-edit", other.dataset, "--private-field", theirs)
            yield f"`{other.dataset}` shares items, and still publishes `{theirs}`: {command}."
    with suppress(EvhError):  # The dataset does not need its field set any more.
        declared = FIELDSETS.read(project, dataset.fieldset).fields if dataset.fieldset else {}
        if name in declared and declared[name].public:
            yield (
                f"The field set `{dataset.fieldset}` still marks `{name}` public, and so will any "
                "dataset that is made with it. Edit that too."
            )


def _share_items(project: Project, one: Dataset, other: Dataset) -> bool:
    def marks(dataset: Dataset) -> set[object]:
        root, entries = lineage(project, dataset)[-1].dataset, read_entries(project, dataset)
        return {
            mark
            for entry in entries
            for mark in (
                (root, entry["item"]),
                entry["sha256"],
                tuple(entry.get("origin", {}).items()),
            )
            if mark
        }

    return not marks(one).isdisjoint(marks(other))
