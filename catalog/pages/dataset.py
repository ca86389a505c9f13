"""A dataset's page, and the further pages of its items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation_harness.store.conditions import value_text
from evaluation_harness.views.items.answers import readable
from evaluation_harness.views.items.item import cell, item_view
from evaluation_harness.views.items.profile import Profile, label_text, profile_of
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, Withheld, WithheldAs, shown_or
from evaluation_harness.views.shapes import DatasetView, LabelsView

from .. import paths
from ..bulk import MOST_ROWS, PAGE_CHARACTERS, cut, is_cut, pages
from ..files import Files, Page, json_file
from ..lineage import Lineage, lineage_of
from ..site import Site

_MOST_FIELDS = 12


@dataclass(frozen=True)
class ItemRow:
    """An item record as the text of a table's cells. What is withheld is empty."""

    item: str
    input: str
    label: str
    note: str
    url: str
    fields: list[str]
    state: str
    """The fragment that opens its item view."""

    def sized(self) -> list[str]:
        """Its cells, with the address in each that links."""
        texts = [self.item + self.state, self.input, self.label, self.note, self.url, *self.fields]
        return [text + self.state * is_cut(text) for text in texts]


@dataclass(frozen=True)
class ItemColumns:
    """What the table of items has a column for, and what it may not show."""

    input: bool
    label: bool
    fields: list[str]
    withheld: list[WithheldAs]


@dataclass(frozen=True)
class ItemsPage(Page):
    template = "items.html"
    dataset: DatasetView
    items: Items
    columns: ItemColumns
    rows: list[ItemRow]
    span: range
    number: int
    n_pages: int
    n_paged: int
    explorer: str | None
    """The page where its items open, if it has any to show."""


@dataclass(frozen=True)
class DatasetPage(ItemsPage):
    template = "dataset.html"
    labels: LabelsView
    profile: Profile
    parent_profile: Profile | None
    lineage: Lineage
    dead_links: Sequence[str] = ()
    """Those in its description that lead nowhere."""


def dataset_files(site: Site, dataset: DatasetView) -> Files:
    name, parent = dataset.dataset, site.items.get(dataset.made_from.parent or "")
    items, labels = site.items[name], site.facts.labels(name)
    columns, profile = _columns(items), profile_of(items)
    rows = [_row(items, columns, at) for at in range(len(items.ids.value))[:MOST_ROWS]]
    spans = pages(row.sized() for row in rows)
    n_pages, n_paged = len(spans), spans[-1].stop
    explorer = next((place.path() for place in site.explorers_of(name)), None)
    for number, span in enumerate(spans, 1):
        path, own = paths.items(name, number), rows[span.start : span.stop]
        page = ItemsPage(
            path, dataset, items, columns, own, span, number, n_pages, n_paged, explorer
        )
        if number == 1:
            page = DatasetPage(
                **vars(page),
                labels=labels,
                profile=profile,
                parent_profile=profile_of(parent) if parent else None,
                lineage=lineage_of(name, site.datasets, site.captures, site.goals),
            )
        yield page
    about = {"dataset": dataset, **vars(labels), "profile": profile}
    yield json_file(paths.dataset_api(name), about)


def _columns(items: Items) -> ItemColumns:
    parts = [items.inputs, items.labels, *items.fields.values()]
    return ItemColumns(
        input=isinstance(items.inputs, Shown) and any(map(readable, items.inputs.value)),
        label=isinstance(items.labels, Shown) and any(map(label_text, items.labels.value)),
        fields=[n for n, own in items.fields.items() if isinstance(own, Shown)][:_MOST_FIELDS],
        withheld=sorted({part.category for part in parts if isinstance(part, Withheld)}),
    )


def _row(items: Items, columns: ItemColumns, at: int) -> ItemRow:
    def short(text: str | None) -> str:
        return cut(text or "", PAGE_CHARACTERS)

    record = item_view(items, at)
    item = short(shown_or(record.item, ""))
    return ItemRow(
        item=item,
        input=short(readable(shown_or(record.input, ""))),
        # The record does not tell several right labels from one label that is a list.
        label=short(label_text(shown_or(cell(items.labels, at, "raw_inputs"), None))),
        note=short(shown_or(record.note, "")),
        url=short(shown_or(record.url, "")),
        fields=[short(value_text(shown_or(record.fields[name], ""))) for name in columns.fields],
        state=paths.item_state(None if is_cut(item) else item, at + 1),
    )
