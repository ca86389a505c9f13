"""Build the charts of a dataset's profile, with a CSV of all values where a chart omits some."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable
from dataclasses import replace

from evaluation_harness.store.conditions import value_text
from evaluation_harness.tables.writing import write_csv
from evaluation_harness.text.notation import Notation
from evaluation_harness.text.phrasing import count
from evaluation_harness.views.items.distribution import Compared
from evaluation_harness.views.items.profile import Histogram, Profile, label_texts
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, shown_or

from .. import paths
from ..bulk import PAGE_CHARACTERS, cut
from ..distribution_charts import Chart, category_chart, number_chart
from ..files import File

Charts = Generator[File, None, list[Chart]]


def profile_charts(profile: Profile, items: Items, parent: str | None) -> Charts:
    """Yield the CSV files that the profile's charts link to, and return the charts."""
    charts = []
    guarded = profile.length_distribution
    if isinstance(guarded, Shown) and (lengths := guarded.value).n_known:
        unit = "characters"
        charts.append(
            number_chart(
                "Input length", lengths, "item", Notation(unit=unit), unit.title(), parent=parent
            )
        )
    if isinstance(profile.labels, Shown) and profile.labels.value.n_items:
        numbers = shown_or(profile.label_distribution, None)
        chart = _chart("Gold labels", "Label", profile.labels.value, numbers, parent)
        lacking = {"no label": shown_or(profile.n_unlabelled, 0), "hidden": profile.n_hidden}
        notes = [f"Not counted: {count(n, 'item')} ({why})." for why, n in lacking.items() if n]
        texts: Iterable[str] = label_texts(items)
        chart = replace(chart, notes=chart.notes + notes)
        path = paths.values_csv(profile.dataset, None)
        charts += yield from _with_every_value(chart, texts, path)
    spreads = {name: one.value for name, one in profile.field_distributions.items()}
    for name, found in profile.fields.items():
        if isinstance(found, Shown) and isinstance(column := items.fields[name], Shown):
            numbers = spreads.get(name)
            chart = _chart(f"Field: {name}", name, found.value, numbers, parent)
            texts = map(value_text, column.value)
            path = paths.values_csv(profile.dataset, name)
            charts += yield from _with_every_value(chart, texts, path)
    return charts


def _chart(
    title: str, axis_title: str, found: Histogram, numbers: Compared | None, parent: str | None
) -> Chart:
    if numbers:
        return number_chart(title, numbers, "item", Notation(), axis_title, parent=parent)
    return category_chart(title, found, parent)


def _with_every_value(chart: Chart, texts: Iterable[str], path: str) -> Charts:
    if not chart.is_cut:
        return [chart]
    counts = Counter(texts).most_common()
    yield File(
        path, write_csv(["value", "items"], ([cut(t, PAGE_CHARACTERS), n] for t, n in counts))
    )
    return [replace(chart, download=path)]
