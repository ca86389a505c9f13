"""Build each dataset's page, and the further pages of its items."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from evaluation_harness.store.conditions import value_text
from evaluation_harness.views.items.answers import readable
from evaluation_harness.views.items.item import cell, item_view
from evaluation_harness.views.items.profile import Profile, label_text, profile_of
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, shown_or
from evaluation_harness.views.shapes import DatasetView, LabelsView

from .. import paths
from ..bulk import MOST_ROWS, PAGE_CHARACTERS, cut, is_cut, pages
from ..families import Families
from ..files import Files, Page, json_file
from ..lineage import Lineage, lineage_of
from ..paging import MacrosOf, Sequel, Sheet, sequel_pages, sheets_of
from ..site import Site
from .dataset_profile import profile_charts
from .withholding import Withholding, withholding_of

_MOST_COLUMNS = 40
_PROFILE_ROOM = 60_000
"""The bytes that the profile's charts may take on the dataset's own page."""


@dataclass(frozen=True)
class ItemRow:
    """An item as the text of a table's cells. A cell whose text is withheld is empty."""

    item: str
    input: str
    label: str
    note: str
    url: str
    fields: list[str]
    state: str
    """The URL fragment that opens the item in the explorer."""
    number: int

    def sized(self) -> list[str]:
        """Return the cells' texts for measuring the row, with the address added to each link."""
        texts = [self.item + self.state, self.input, self.label, self.note, self.url, *self.fields]
        return [text + self.state * is_cut(text) for text in texts]


class Listing(NamedTuple):
    """The page of a dataset on which an item is listed."""

    dataset: str
    page: int


@dataclass(frozen=True)
class ItemColumns:
    """The columns of the table of items, and what is withheld from it."""

    input: bool
    label: bool
    fields: list[str]
    withheld: Withholding
    n_more_fields: int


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
    """The path of the explorer in which the dataset's items open, if it has any to show."""
    elsewhere: Sequence[tuple[Listing, list[str]]]
    """For an older version: the other versions' pages that list its items, with those items."""


@dataclass(frozen=True)
class DatasetPage(ItemsPage):
    template = "dataset.html"
    labels: LabelsView
    profile: Profile
    parent_profile: Profile | None
    lineage: Lineage
    family_path: str
    """The path of the list of all its relatives, which exists only if a lineage graph omits some.
    """
    charts_sheet: Sheet
    latest: str | None
    """For an older version: the latest version that was made from it."""
    dead_links: Sequence[str] = ()
    """The links in the dataset's description that lead nowhere."""


def all_dataset_files(site: Site, macros_of: MacrosOf) -> Files:
    families = Families(site.datasets, site.goals)
    profiles = {
        name: profile_of(site.items[name], one.fields, site.items.get(one.made_from.parent or ""))
        for name, one in site.datasets.items()
    }
    cut_families = {}
    listed: dict[bytes, Listing] = {}
    for name in site.older_versions.order:
        lineage, family = lineage_of(name, site, families), families.members(name)
        if lineage.is_cut:
            cut_families[family[0]] = family
        item_pages = _item_pages(site, name, listed)
        yield from _dataset_files(site, item_pages, profiles, lineage, family[0], macros_of)
    for root, family in cut_families.items():
        write, rows = macros_of("lists.html", paths.dataset(root)), []
        for name in family:
            rows.append(write("dataset_entry", site.datasets[name]))
            rows += [write("goal_entry", goal, name) for goal in families.goals[name]]
        about = Sequel(root, paths.dataset(root), "datasets", "family and goals", "", "list")
        yield from sequel_pages(about, sheets_of(rows, partial(paths.sequel, "family", root)))


def _dataset_files(
    site: Site,
    item_pages: Sequence[ItemsPage],
    profiles: Mapping[str, Profile],
    lineage: Lineage,
    oldest_relative: str,
    macros_of: MacrosOf,
) -> Files:
    first, *further = item_pages
    name, parent, home = first.dataset.dataset, first.dataset.made_from.parent, first.path
    labels, profile = site.facts.labels(name), profiles[name]
    charts = yield from profile_charts(profile, first.items, parent)
    charts_sheet, *more_charts = sheets_of(
        [macros_of("distributions.html", home)("card", chart) for chart in charts],
        partial(paths.continued, home, "profile", name),
        _PROFILE_ROOM,
    )
    yield from sequel_pages(
        Sequel(name, home, "datasets", "profile", "chart", "cards"), more_charts
    )
    yield DatasetPage(
        **vars(first),
        labels=labels,
        profile=profile,
        parent_profile=profiles.get(parent or ""),
        lineage=lineage,
        family_path=paths.sequel("family", oldest_relative, 1),
        charts_sheet=charts_sheet,
        latest=site.older_versions.latest.get(name),
    )
    yield from further
    about = {"dataset": first.dataset, **vars(labels), "profile": profile}
    yield json_file(paths.dataset_api(name), about)


def _item_pages(site: Site, name: str, listed: dict[bytes, Listing]) -> list[ItemsPage]:
    """Split a dataset's items into pages, and add to `listed` where each of them is.

    An older version keeps its pages, so that their addresses last. They leave out the items that
    are in `listed` already.
    """
    items, columns, older = site.items[name], _columns(site.items[name]), site.older_versions
    rows = [_row(items, columns, at) for at in range(len(items.ids.value))[:MOST_ROWS]]
    spans, keys = pages(row.sized() for row in rows), older.keys(name)
    explorer = next((place.path() for place in site.explorers_of(name)), None)
    found = []
    for number, span in enumerate(spans, 1):
        own: list[ItemRow] = []
        shared: dict[Listing, list[str]] = {}
        for at in span:
            if name in older and (there := listed.get(keys[at])):
                shared.setdefault(there, []).append(rows[at].item)
            else:
                own.append(rows[at])
        page = ItemsPage(
            paths.items(name, number),
            dataset=site.datasets[name],
            items=items,
            columns=columns,
            rows=own,
            span=span,
            number=number,
            n_pages=len(spans),
            n_paged=spans[-1].stop,
            explorer=explorer,
            elsewhere=list(shared.items()),
        )
        found.append(page)
        for key in keys[span.start : span.stop]:
            listed.setdefault(key, Listing(name, number))
    return found


def _columns(items: Items) -> ItemColumns:
    public = [name for name, own in items.fields.items() if isinstance(own, Shown)]
    return ItemColumns(
        input=isinstance(items.inputs, Shown) and any(map(readable, items.inputs.value)),
        label=isinstance(items.labels, Shown) and any(map(label_text, items.labels.value)),
        fields=public[:_MOST_COLUMNS],
        n_more_fields=len(public[_MOST_COLUMNS:]),
        withheld=withholding_of(items),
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
        number=at + 1,
    )
