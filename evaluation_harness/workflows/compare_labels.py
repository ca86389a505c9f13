"""Measure how far two or more label sets agree, for `evh label-agreement`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from evaluation_harness.datasets.groups import group_keys
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.agreement import Compared, Overlap, read_overlaps
from evaluation_harness.labels.questions import Questions
from evaluation_harness.scoring.agreement import CONFIDENCE
from evaluation_harness.stats.cluster import ClusteredMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import interval
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.labels import read_label_set
from evaluation_harness.store.project import Project
from evaluation_harness.text.phrasing import count, listed


@dataclass(frozen=True)
class LabelComparison:
    """What some label sets have in common, with a confidence interval on their agreement."""

    overlap: Overlap
    interval: tuple[float, float]
    is_approximate: bool
    """Whether the interval is a bootstrap, as it is when labels share an item or a group."""
    pairs: list[Overlap]
    """The overlap of each pair of sets that have labelled something in common."""
    warnings: list[str]


def compare_labels(
    project: Project, dataset: Dataset, names: Sequence[str], *, only_outputs: bool
) -> LabelComparison:
    """Compare the sets' labels of items if they share any, and otherwise their output grades."""
    sets = [read_label_set(project, dataset, name) for name in dict.fromkeys(names)]
    if len(sets) < 2:
        raise EvhError(
            "agreement needs two different label sets or more, and only one is named",
            f"Add another --labels. `evh labels --dataset-id {dataset.dataset}` lists them.",
        )
    entries = read_entries(project, dataset)
    questions = Questions(project, dataset, entries)
    overlaps = questions.overlaps(sets)
    overlap = overlaps["outputs" if only_outputs or not overlaps["items"].shared else "items"]
    if not overlap.shared:
        raise _no_overlap(overlaps, only_outputs)
    group_of = dict(zip((e["item"] for e in entries), group_keys(dataset, entries), strict=True))
    groups = [group_of[subject.item] for subject in overlap.shared]
    agreed = [float(subject not in overlap.conflicts) for subject in overlap.shared]
    law = (
        BoundedMean(agreed, agreed, 0.0, 1.0)
        if len(set(groups)) == len(groups)
        else ClusteredMean(agreed, agreed, groups, 0.0, 1.0)
    )
    pairs = [pair for two in combinations(overlap.sets, 2) if (pair := overlap.among(two)).shared]
    warnings = _warnings(overlap, overlaps)
    if overlap.compared == "outputs" and len(questions.answered_by(overlap.sets)) > 1:
        warnings.append(
            "Warning: these sets are for different `corrected` measures. If those ask different "
            "questions, the grades need not agree, and there is nothing to settle."
        )
    return LabelComparison(overlap, interval(law, CONFIDENCE), law.approximate, pairs, warnings)


def repeated_voters(project: Project, dataset: Dataset, names: Sequence[str]) -> list[str]:
    """Return a warning for each person who has several votes on an item across these sets."""
    sets = [read_label_set(project, dataset, name) for name in dict.fromkeys(names)]
    overlap = read_overlaps(project, dataset, sets, read_entries(project, dataset))["items"]
    return [
        f"{_by_one_person(own)}, and each set counts as a vote of its own."
        for own in overlap.sets_of_one_person
    ]


def _by_one_person(names: Sequence[str]) -> str:
    return f"{listed(f'`{name}`' for name in names)} are one person's (they have the same --by)"


def _no_overlap(overlaps: dict[Compared, Overlap], only_outputs: bool) -> EvhError:
    def holdings(name: str) -> str:
        n_items, n_outputs = (len(one.among([name]).votes) for one in overlaps.values())
        held = [f"labels {count(n_items, 'item')}"] if n_items or not n_outputs else []
        held += [f"grades {count(n_outputs, 'output')}"] if n_outputs else []
        return f"`{name}` {listed(held)}"

    lacking = "no output is graded" if only_outputs else "no item or output is labelled"
    return EvhError(
        f"these sets do not overlap: {lacking} by two of them "
        f"({'; '.join(map(holdings, overlaps['items'].names))})",
        "Leave out --outputs."
        if overlaps["items"].shared
        else "Give two people the same sheet, and import each one's labels as a set.",
    )


def _warnings(overlap: Overlap, overlaps: dict[Compared, Overlap]) -> list[str]:
    found = [
        f"`{name}` shares no {overlap.compared[:-1]} with another set, so it is in no figure."
        for name in overlap.names
        if name not in overlap.sets
    ]
    found += [
        f"`{name}` labels nothing but the others' conflicts, which raises kappa. Leave it out to "
        "see how well they agreed."
        for name in overlap.settling_sets
    ]
    found += [
        f"{_by_one_person(names)}, so their agreement shows how consistent that person is, and "
        "not how far people agree."
        for names in overlap.sets_of_one_person
    ]
    other = overlaps["outputs" if overlap.compared == "items" else "items"]
    if other.votes and other.compared == "outputs":
        found.append(
            f"Left out the grades of {count(len(other.votes), 'output')}, which are never mixed "
            "with items' labels." + " To compare those, add --outputs." * bool(other.shared)
        )
    elif other.votes:
        found.append(
            f"Left out the labels of {count(len(other.votes), 'item')}, which are never mixed "
            "with outputs' grades."
        )
    if overlap.compared == "outputs" and (
        n := sum(any(len(v.answer) > 1 for v in own.values()) for own in overlap.shared.values())
    ):
        found.append(
            f"A set gives two grades to the same output in {count(n, 'case')}. "
            "It conflicts there with any set that gives one."
        )
    return found
