"""Computes the agreement shown on a dataset's page: numbers and set names, but no label's text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evaluation_harness.labels.agreement import KappaMethod, Overlap, read_overlaps
from evaluation_harness.labels.questions import Questions
from evaluation_harness.store.datasets import Dataset, read_dataset
from evaluation_harness.store.labels import LabelSet, find_gold, list_label_sets
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry

Among = Literal["gold", "people"]


@dataclass(frozen=True)
class AgreementFigures:
    """How well one group of label sets agree, in a form that is safe to publish."""

    among: Among
    sets: list[str]
    settling_sets: list[str]
    n_items: int
    n_outputs: int | None
    agreement: float
    kappa: float | None
    kappa_method: KappaMethod
    n_conflicts: int
    sets_of_one_person: list[list[str]]


def dataset_agreements(
    project: Project, dataset: Dataset, entries: Sequence[Entry]
) -> list[AgreementFigures]:
    """Return the agreement among gold's label sets, and among people's sets, promoted or not."""
    people = [
        s for s in list_label_sets(project, dataset).values() if s.provenance.source == "person"
    ]
    groups: dict[Among, list[LabelSet]] = {
        "gold": _sets_of_gold(project, dataset),
        "people": people,
    }
    found: list[AgreementFigures] = []
    shown: list[set[tuple[str, str]]] = []
    for among, sets in groups.items():
        if len(sets) > 1:
            overlap = read_overlaps(project, dataset, sets, entries)["items"]
            names = set(overlap.sets)
            own = {(s.dataset, s.provenance.set) for s in sets if s.provenance.set in names}
            if own not in shown:
                shown.append(own)
                found += _figures(among, overlap)
    for overlap in Questions(project, dataset, entries).peoples_grades:
        found += _figures("people", overlap)
    return found


def _sets_of_gold(project: Project, dataset: Dataset) -> list[LabelSet]:
    """Return the label sets behind gold, looked up on the dataset where it was promoted.

    A later version may have other sets with the same names.
    """
    if not (gold := find_gold(project, dataset)):
        return []
    known = list_label_sets(project, read_dataset(project, gold.dataset))
    return [known[one.set] for one in gold.sets if one.set in known]


def _figures(among: Among, every: Overlap) -> Iterator[AgreementFigures]:
    """Yield an overlap's figures, if any subject is shared.

    A set that only settles conflicts is left out, since it would raise the others' kappa.
    """
    settling = every.settling_sets
    overlap = every.among(set(every.sets) - set(settling)) if settling else every
    if overlap.shared:
        yield AgreementFigures(
            among=among,
            sets=overlap.sets,
            settling_sets=settling,
            n_items=overlap.n_items,
            n_outputs=overlap.n_outputs,
            agreement=overlap.agreement,
            kappa=overlap.kappa,
            kappa_method=overlap.kappa_method,
            n_conflicts=len(overlap.conflicts),
            sets_of_one_person=overlap.sets_of_one_person,
        )
