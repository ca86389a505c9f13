"""Build the views of a live project's datasets, label sets and references."""

from __future__ import annotations

from evaluation_harness.store.conditions import parse_where
from evaluation_harness.store.datasets import Dataset, Selection, dataset_file
from evaluation_harness.store.labels import (
    Provenance,
    Reference,
    find_gold,
    list_label_sets,
    list_silver,
)
from evaluation_harness.views import shapes
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.views.privacy.text import Shown


def dataset_view(guard: Guard, dataset: Dataset) -> shapes.DatasetView:
    name, parent = dataset.dataset, dataset.made_from.parent
    file = guard.project.relative(dataset_file(guard.project, name))
    return shapes.DatasetView(
        dataset=name,
        n_items=dataset.n_items,
        tags={key: guard.prose(value, file) for key, value in dataset.tags.items()},
        text="hidden" if guard.hiding.hides_dataset(name) else "shown",
        n_hidden=sum(guard.hidden_items(name)),
        made_from=_made_from(guard, dataset),
        description=guard.prose(dataset.description, file),
        fields={
            field: shapes.FieldView(spec.type, spec.public, guard.prose(spec.description, file))
            for field, spec in dataset.fields.items()
        },
        group_by=dataset.group_by,
        changes=guard.changes(name, parent) if parent and parent in guard.datasets else None,
    )


def labels_view(guard: Guard, dataset: Dataset) -> shapes.LabelsView:
    project, name = guard.project, dataset.dataset
    sets = [
        shapes.LabelSetView(
            **vars(_source(guard, name, header.provenance)),
            dataset=name,
            made_on=header.dataset,
            n_labelled=guard.n_labelled(name, header),
            n_items=dataset.n_items,
        )
        for header in list_label_sets(project, dataset).values()
    ]
    references = filter(None, [find_gold(project, dataset), *list_silver(project, dataset)])
    return shapes.LabelsView(
        sets,
        [reference_view(guard, dataset, one) for one in references],
        [shapes.AgreementView(dataset=name, **vars(one)) for one in guard.agreements(name)],
    )


def reference_view(guard: Guard, dataset: Dataset, reference: Reference) -> shapes.ReferenceView:
    name = dataset.dataset
    sets = [_source(guard, name, made) for made in reference.sets]
    return shapes.ReferenceView(
        reference=f"gold/{name}" if reference.tier == "gold" else reference.id,
        dataset=name,
        made_on=reference.dataset,
        tier=reference.tier,
        revision=reference.revision,
        by=reference.by if reference.promoted_at else sets[0].by,
        reason=guard.text("label_notes", lambda: reference.reason, name),
        promoted_at=reference.promoted_at,
        sets=sets,
        caveat=" ".join(dict.fromkeys(made.caveat for made in reference.sets if made.caveat)),
        n_labelled=guard.n_labelled(name, reference),
        n_items=dataset.n_items,
        n_conflicts=reference.n_conflicts,
        rule=reference.rule,
    )


def _source(guard: Guard, name: str, made: Provenance) -> shapes.SourceView:
    """Describe where a label set came from, in generic words where its maker's name is data.

    Outcome rules are recorded under their file's name, and a table's labels under a cell of its
    header.
    """
    by = made.by
    if made.source == "rule" and made.caveat:
        by = "outcome rules"
    elif made.source == "table" and guard.keeps_back_in_lineage(name):
        by = "the table's label column"
    return shapes.SourceView(made.set, made.source, by, made.caveat)


def _made_from(guard: Guard, dataset: Dataset) -> shapes.MadeFromView:
    name, made = dataset.dataset, dataset.made_from
    selection, split = made.selection or Selection(), made.split
    where = guard.about_fields(name, parse_where(selection.where), selection.where)
    return shapes.MadeFromView(
        kind=made.kind,
        parent=made.parent,
        capture=made.capture,
        split=shapes.SplitView(**split.model_dump(exclude={"time_field"})) if split else None,
        dedup=selection.dedup,
        one_per=selection.one_per,
        where=where,
        file=guard.text("raw_inputs", lambda: made.file, name) if made.file else Shown(None),
    )
