"""The sentences about people's grades: what they show, what they lack, and how to get more."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from evaluation_harness.decisions.board import GradesFault
from evaluation_harness.decisions.dissent import Dissent
from evaluation_harness.decisions.metrics import Metric
from evaluation_harness.store.measures import UNIT_RANGE
from evaluation_harness.text.notation import SHARE, Notation
from evaluation_harness.text.phrasing import count, evh_command, listed, some_of
from evaluation_harness.views.goals.goal import ArmStanding, Caution
from evaluation_harness.views.goals.shapes import GoalRecord, GradingView, MeasureView

FIRST_SAMPLE = 300
FAULTS: dict[GradesFault, str] = {
    "labels_not_random": (
        "its grades are not from a random draw that evh recorded for this dataset "
        "(labels_not_random), and items that were picked in another way can favour any arm"
    ),
    "labels_not_by_people": (
        "one of its label sets holds a model's or a rule's grades (labels_not_by_people)"
    ),
}


def how_to_grade(goal: str, grading: GradingView, n_more: int = 0) -> str:
    """Say how to get the missing grades, for the sample or for one `n_more` items larger."""
    if grading.fault == "labels_not_by_people":
        return "Name only people's label sets in `labels`."
    if grading.seed is None:
        sample = ["--sample", str(min(FIRST_SAMPLE, grading.n_items))]
        name = next(iter(grading.absent_sets), None)
        where = f"as the label set {name}" if name else "and name that set in `labels`"
    else:
        size = min(grading.n_drawn + n_more, grading.n_items)
        sample = ["--sample", str(size), "--seed", str(grading.seed), "--unlabelled"]
        where = "and add that set to `labels`"
    if grading.one_of_several:
        sample[:0] = ["--measure", grading.one_of_several]
    command = evh_command("label-page", "--goal", goal, *sample, "--out", "grade.html")
    said = f"Have people fill in the page that {command} writes, then import their file {where}."
    if others := some_of(grading.other_sets):
        said += f" But first see whether the grades in {others} belong in `labels`."
    return said


def lack_of_grades(goal: str, measure: MeasureView, gaps: Iterable[Collection[str]]) -> str:
    """Say how to fix some arms' missing grades. `gaps` holds the causes for each arm."""
    assert measure.grading and measure.range
    causes, said = {gap for own in gaps for gap in own}, []
    if causes & {"not_a_number", "out_of_range"}:
        low, high = measure.range
        words = "pass, fail or " * (measure.range == UNIT_RANGE)
        said.append(
            f"Some labels are not {words}a number from {low:g} to {high:g}: set the measure's "
            "`range`, or import corrections as a new set and name it first in `labels`."
        )
    if causes & {"skipped", "not_graded"}:
        said.append(how_to_grade(goal, measure.grading))
    return " ".join(said)


def more_grades(goal: str, grading: GradingView, n_more: int, outcome: str) -> str:
    """Say how many more grades would give an even chance of `outcome`, and how to get them."""
    said = f"Grades for about {count(n_more, 'more item')} would give an even chance of {outcome}"
    if n_more > (n_left := grading.n_items - grading.n_drawn):
        return f"{said}, but the dataset has only {n_left:,} more."
    return f"{said}. {how_to_grade(goal, grading, n_more)}"


def doubtful_labels(measure: MeasureView) -> Iterator[str]:
    """Yield a warning wherever a corrected measure's `labels` are probably not what was meant."""
    if not (grading := measure.grading):
        return
    for label_set, other in grading.misplaced_sets.items():
        yield (
            f"{measure.measure} may mislead: its label set {label_set} was graded for the measure "
            f"{other}. Take it out of `labels`, or give the two measures the same `labels` if "
            "they ask one question."
        )
    for label_set, n in grading.overruled_sets.items():
        yield (
            f"{measure.measure} goes against {count(n, 'settled grade')} in the label set "
            f"{label_set}: name that set first in `labels`."
        )


def comparison_notes(goal: str, measure: MeasureView, comparison: Metric) -> Iterator[str]:
    """Yield the warnings that must be shown with a difference on a corrected measure."""
    yield from doubtful_labels(measure)
    if (grading := measure.grading) and grading.fault:
        yield f"{measure.measure} may mislead: {FAULTS[grading.fault]}."
    elif grading and (cure := lack_of_grades(goal, measure, [comparison.missing])):
        yield f"{measure.measure} lacks a grade for {count(comparison.n_missing, 'item')}. {cure}"


def what_was_corrected(
    record: GoalRecord, chosen: str, arms: Mapping[str, ArmStanding]
) -> Iterator[str]:
    """Explain where a corrected primary measure's figure comes from, and what it overturned."""
    primary, measure = record.primary, record.measures[record.primary]
    if not (grading := measure.grading) or grading.fault:
        return
    yield f"The measure “{measure.name}” estimates what people would score. {grading.in_words}"
    sign = 1 if record.measures[grading.of].better == "higher" else -1
    ranked = {a: one.corrections[primary] for a, one in arms.items() if one.rank}
    if any(one.corrected.lacks_many for one in ranked.values()):
        return
    cheap = {a: sign * c.cheap.estimate for a, c in ranked.items() if c.cheap.estimate is not None}
    first = max(cheap, key=cheap.__getitem__, default=chosen)
    if chosen in cheap and cheap[first] > cheap[chosen] and (arms[first].rank or 0) > 1:
        said = (
            f"By itself, {grading.of} would put {first} first. Corrected by people, {first} ranks "
            f"{arms[first].rank} of {len(ranked)}"
        )
        if None not in (biases := [ranked[arm].bias for arm in (first, chosen)]):
            theirs, ours = (measure.show(bias, signed=True) for bias in biases)
            said += f": {grading.of} is off by {theirs} for it, and by {ours} for {chosen}"
        yield f"{said}."


def grading_cautions(record: GoalRecord) -> Iterator[Caution]:
    """Yield cautions on corrected measures' label sets, and on the grades that they do not use.

    They also say why a corrected measure that takes no part in the decision cannot be trusted.
    """
    for name, measure in record.measures.items():
        if not (grading := measure.grading):
            continue
        if grading.absent_sets and (grading.n_drawn or name != record.primary):
            text = f"{name} names a label set that does not exist: {listed(grading.absent_sets)}."
            yield Caution("grades", [], text)
        if grading.fault and name not in (record.primary, *record.decide.limits):
            yield Caution("grades", [], f"{name} may mislead: {FAULTS[grading.fault]}.")
        yield from (Caution("grades", [], text) for text in doubtful_labels(measure))
        if grading.n_unused:
            text = (
                f"{name} does not use the grades of {count(grading.n_unused, 'item')}: they are "
                "outside the random draw, or are those at which the labeller stopped."
            )
            yield Caution("grades", [], text)


def dissent_cautions(
    record: GoalRecord, chosen: str, found: Sequence[Dissent]
) -> Iterator[Caution]:
    """Yield a caution if people's grades put other arms ahead of the chosen one."""
    if not found:
        return
    first, others = found[0], [one.rival for one in found[1:]]
    theirs, ours = map((SHARE if first.is_share else Notation(decimals=3)).level, first.means)
    name = record.measures[record.primary].name
    sets = f"{'sets' if first.label_sets[1:] else 'set'} {listed(first.label_sets)}"
    text = (
        f"People's grades order the leading arms differently from {name}. On the "
        f"{count(first.n_items, 'item')} graded for both in the label {sets}, "
        f"{first.rival} scores {theirs} and {chosen} {ours}: better on {first.wins:,}, worse on "
        f"{first.losses:,}."
    )
    if others:
        text += f" They put {some_of(others)} ahead of it too."
    if not record.measures[record.primary].grading:
        text += " To let the grades decide, make a `corrected` measure the primary one."
    yield Caution("people_disagree", [chosen, first.rival, *others], text)
