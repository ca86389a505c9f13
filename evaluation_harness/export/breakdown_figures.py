"""The keys and texts of the figures for slices and pairs of arms on a goal's page.

The catalog marks each figure with its key, so that `verify` can find and check it.
"""

from __future__ import annotations

from evaluation_harness.decisions.metrics import Metric
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.head_to_head import Pair
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.goals.slice_map import FieldMap


def slice_key(field: int, part: int, arm: int) -> str:
    return f"s{field}.{part}.{arm}"


def arm_slice(view: GoalView, arm: str, field: FieldMap, at: int) -> tuple[str, Metric | None]:
    """Return the key of an arm's figure on a slice, and its metric if it has an interval."""
    value = field.slices[at].value
    for number, one in enumerate(view.slices):
        if (one.field, one.value) == (field.field, value):
            row = [own.arm for own in one.arms].index(arm)
            return f"d{number}.{row}", one.arms[row].figures[view.primary]
    number = [one.field for one in view.slice_map].index(field.field)
    return slice_key(number, at, field.arms.index(arm)), None


def pair_key(view: GoalView, pair: Pair) -> str:
    arms = [one.arm for one in view.arms]
    return f"h{arms.index(pair.arm)}.{arms.index(pair.other)}"


def pair_texts(measure: MeasureView, pair: Pair) -> tuple[str, str]:
    """Return a head-to-head cell's texts: the difference with its mark, and the wins–losses."""
    is_ahead = ((pair.difference or 0) > 0) == (measure.better == "higher")
    mark = {"clearly": "▼▲", "alone": "▽△", "untested": "??"}.get(pair.apart, "  ")[is_ahead]
    difference = measure.show(pair.difference, signed=True, short=True)
    tally = "" if pair.wins is None else f"{pair.wins:,}–{pair.losses:,}"
    return f"{mark} {difference}".strip(), tally


def breakdown_texts(view: GoalView) -> dict[str, str]:
    """Return the text of each slice's and each pair's figure, by the key that marks it."""
    measure = view.measures[view.primary]
    texts = {
        slice_key(number, at, arm): measure.show(figure)
        for number, field in enumerate(view.slice_map)
        for at, part in enumerate(field.slices)
        for arm, figure in enumerate(part.figures)
    }
    for number, detail in enumerate(view.slices):
        for row, own in enumerate(detail.arms):
            if metric := own.figures.get(view.primary):
                texts[f"d{number}.{row}"] = measure.show_metric(metric)
    for pair in (one for own in view.head_to_head for one in (own, own.turned())):
        texts[pair_key(view, pair)] = " ".join(pair_texts(measure, pair))
    for number, weak in enumerate(view.weak_slices):
        texts[f"w{number}"] = "not scored" if weak.figure is None else measure.show(weak.figure)
        for role, lead in {"best": weak.behind_best, "baseline": weak.behind_baseline}.items():
            if lead:
                texts[f"w{number}.{role}"] = measure.notation.difference(lead.gap, signed=False)
    return texts
