"""Turn distributions into small charts, with their captions, rows and tick positions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from evaluation_harness.text.notation import SHARE, Notation
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.views.items.distribution import Bin, Compared, Distribution, Point
from evaluation_harness.views.items.profile import Histogram

from .axes import NARROWEST_PLOT, PIXELS_A_LETTER

_TOPS = (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)
_OPEN_END_GAP = 0.6


class Row(NamedTuple):
    label: str
    n: int
    share: float
    parent_share: float | None


class Tick(NamedTuple):
    x: float
    text: str

    @property
    def anchor(self) -> str:
        return "end" if self.x + self._width / 2 > 103 else "middle"

    @property
    def extent(self) -> tuple[float, float]:
        """The label's left and right ends, in percent of the narrowest chart."""
        left = self.x - self._width / (1 if self.anchor == "end" else 2)
        return left, left + self._width

    @property
    def _width(self) -> float:
        return 100 * (PIXELS_A_LETTER * len(self.text) + 8) / NARROWEST_PLOT


@dataclass(frozen=True)
class Chart:
    """A chart of a distribution, drawn as a bar for each value or a column for each range."""

    title: str
    noun: str
    """The thing that the chart counts, such as `item`."""
    rows: list[Row] = field(default_factory=list)
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    axis_title: str = "Value"
    lefts: list[float] = field(default_factory=list)
    """For ranges, the left edge of each row's column in percent. Without it, rows are bars."""
    width: float = 0
    ticks: list[Tick] = field(default_factory=list)
    parent: str | None = None
    is_cut: bool = False
    download: str | None = None
    """The file that counts every value, if the page leaves some out."""

    @property
    def top(self) -> float:
        """The share at the end of the chart's axis."""
        most = max(max(row.share, row.parent_share or 0) for row in self.rows)
        return next(top for top in _TOPS if top >= most)

    def length(self, share: float, whole: float) -> float:
        """Return a bar's length out of `whole`. A share above zero is always long enough to see."""
        return round(max(whole * share / self.top, whole / 40), 1) if share else 0

    @staticmethod
    def percent(share: float) -> str:
        return SHARE.level(share)


def category_chart(title: str, found: Histogram, parent: str | None) -> Chart:
    """Return the chart of how many items have each value, beside the parent dataset's shares."""
    theirs, n_theirs = found.in_parent, found.n_parent_items
    rows = [
        Row(text or "(no value)", n, n / found.n_items, theirs[text] / n_theirs if theirs else None)
        for text, n in found.counts.items()
    ]
    summary = f"{count(found.n_values, 'different value')} in {count(found.n_items, 'item')}."
    notes = []
    if found.n_only_in_parent:
        notes.append(f"The parent has {count(found.n_only_in_parent, 'value')} besides.")
    if found.are_mostly_unique:
        return Chart(title, "item", [], summary, notes, is_cut=True)
    if n_more := found.n_values - len(rows):
        n_items = found.n_items - sum(found.counts.values())
        notes.append(f"Not listed: {count(n_more, 'rarer value')}, of {count(n_items, 'item')}.")
    parent = parent if theirs else None
    return Chart(title, "item", rows, summary, notes, parent=parent, is_cut=n_more > 0)


def number_chart(
    title: str,
    found: Distribution,
    noun: str,
    notation: Notation,
    axis_title: str,
    *,
    parent: str | None = None,
    names: Mapping[float, str] | None = None,
) -> Chart:
    """Return the chart of a distribution of numbers or dates.

    `names` gives words for exact values, such as `pass`.
    """
    notes = _unknown_notes(found, noun)
    if not found.n_known:
        return Chart(title, noun, [], f"No {noun} has a value.", notes)
    theirs = found.parent if isinstance(found, Compared) else None
    figure, edge = _writers(notation)
    shares: Sequence[float | None] = (
        [one.n / theirs.n_known for one in theirs.bins] if theirs else [None] * len(found.bins)
    )
    labels = _labels(found, figure, edge, names or {})
    rows = [
        Row(label, one.n, one.n / found.n_known, shares[at])
        for at, (label, one) in enumerate(zip(labels, found.bins, strict=True))
    ]
    summary = _summary(found, noun, figure, notation)
    if names:
        summary = f"{count(found.n_known, noun)}."
    if theirs:
        notes.insert(0, f"In the parent, {_summary(theirs, noun, figure, notation)}")
        notes += _unknown_notes(theirs, noun, " for the parent")
    chart = Chart(title, noun, rows, summary, notes, axis_title, parent=parent if theirs else None)
    return chart if found.binned_by == "value" else _as_columns(chart, found.bins, edge)


_Writer = Callable[[Point | None], str]


def _writers(notation: Notation) -> tuple[_Writer, _Writer]:
    """Return two formatters: one for a figure, and one for a bin's edge, which is not rounded."""

    def writer(of_number: Callable[[float], str]) -> _Writer:
        return lambda one: (
            one.date().isoformat() if isinstance(one, datetime) else of_number(one or 0)
        )

    def figure(value: float) -> str:
        return notation.exact(value) if isinstance(value, int) else notation.level(value)

    return writer(figure), writer(notation.exact)


def _labels(
    found: Distribution, figure: _Writer, edge: _Writer, names: Mapping[float, str]
) -> list[str]:
    if found.binned_by == "value":
        values = [one.low for one in found.bins]
        write = figure if len(set(map(figure, values))) == len(values) else edge
        return [names[v] if isinstance(v, int | float) and v in names else write(v) for v in values]
    labels = []
    for one in found.bins:
        if one.low is None or one.high is None:
            ends = ("before {}", "{} or later") if _is_dated(found) else ("under {}", "{} or more")
            end = edge(one.high if one.low is None else one.low)
            labels.append(ends[one.high is None].format(end))
        elif found.binned_by == "whole_range":
            last = one.high - timedelta(1) if isinstance(one.high, datetime) else one.high - 1
            labels.append(" to ".join(dict.fromkeys([edge(one.low), edge(last)])))
        else:
            under = "" if one is found.bins[-1] else "under "
            labels.append(f"{edge(one.low)} to {under}{edge(one.high)}")
    return labels


def _is_dated(found: Distribution) -> bool:
    return isinstance(found.least, datetime)


def _summary(found: Distribution, noun: str, figure: _Writer, notation: Notation) -> str:
    least, median, p95, most = map(figure, (found.least, found.median, found.p95, found.most))
    start, most = count(found.n_known, noun), notation.with_unit(most)
    if found.least == found.most:
        return f"{start}: {'all ' * (found.n_known > 1)}{most}."
    if found.binned_by == "value":
        return f"{start}, from {least} to {most}."
    if _is_dated(found):
        return f"{start}, from {least} to {most}. Half are on or before {median}."
    tail = f", and 95% are {p95} or less" if found.n_known >= 20 else ""
    return f"{start}, from {least} to {most}. Half are {median} or less{tail}."


def _unknown_notes(found: Distribution, noun: str, whose: str = "") -> list[str]:
    reasons = listed(f"{count(n, noun)} ({why})" for why, n in found.unknown.items())
    return [f"Not drawn{whose}: {reasons}."] if reasons else []


def _as_columns(chart: Chart, bins: Sequence[Bin], edge: _Writer) -> Chart:
    """Lay the chart out as a histogram.

    An open-ended bin holds far outliers, and is drawn apart from the scale.
    """
    has_low, has_high = bins[0].low is None, bins[-1].high is None
    width = 100 / (len(bins) + _OPEN_END_GAP * (has_low + has_high))
    lefts = [
        round(width * (at + _OPEN_END_GAP * ((has_low and at > 0) + (one.high is None))), 1)
        for at, one in enumerate(bins)
    ]
    closed = [(x, b) for x, b in zip(lefts, bins, strict=True) if None not in (b.low, b.high)]
    edges = [*((x, one.low) for x, one in closed), (closed[-1][0] + width, closed[-1][1].high)]
    words = ("earlier", "later") if isinstance(edges[0][1], datetime) else ("less", "more")
    open_ends = [Tick(round(lefts[0] + width / 2, 1), words[0])] * has_low
    open_ends += [Tick(round(lefts[-1] + width / 2, 1), words[1])] * has_high
    marks = [Tick(round(x, 1), edge(value)) for x, value in edges]
    if all(mark.text.endswith("-01") for mark in marks):
        marks = [mark._replace(text=mark.text.removesuffix("-01")) for mark in marks]
    return replace(chart, lefts=lefts, width=round(width, 1), ticks=_spaced(marks, open_ends))


def _spaced(marks: Sequence[Tick], open_ends: Sequence[Tick]) -> list[Tick]:
    """Return the roundest set of evenly spaced ticks whose labels do not touch."""

    def touch(a: Tick, b: Tick) -> bool:
        return a.extent[0] < b.extent[1] and b.extent[0] < a.extent[1]

    for step in range(1, len(marks) + 1):
        choices = (marks[start::step] for start in range(step))
        clear = ([m for m in own if not any(touch(m, end) for end in open_ends)] for own in choices)
        if apart := [own for own in clear if own and not any(touch(*p) for p in pairwise(own))]:
            return [*min(apart, key=_digits_a_mark), *open_ends]
    return list(open_ends)


def _digits_a_mark(marks: Sequence[Tick]) -> tuple[bool, float]:
    digits = ("".join(filter(str.isdigit, mark.text)).strip("0") for mark in marks)
    return len(marks) < 2, sum(map(len, digits)) / len(marks)
