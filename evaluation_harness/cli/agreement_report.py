"""Print the result of `evh label-agreement`.

Under EVH_PUBLIC, the report names no item and quotes no label.
"""

from __future__ import annotations

from collections import Counter

from evaluation_harness.cli.label_reports import (
    MOST_QUOTED,
    brief_answer,
    report_reordered,
    who_says_what,
)
from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import print_table, say
from evaluation_harness.labels.agreement import Overlap
from evaluation_harness.labels.answers import AcceptedAnswers
from evaluation_harness.store.hashing import short
from evaluation_harness.text.figures import number
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.compare_labels import LabelComparison

_METHODS = {"cohen": "Cohen's", "fleiss": "Fleiss'"}
_MOST_DISAGREEMENTS = 5


def agreement_json(found: LabelComparison) -> dict[str, object]:
    overlap = found.overlap
    facts = _figures(overlap) | {
        "compared": overlap.compared,
        "interval": found.interval,
        "approximate": found.is_approximate,
        "kappa_method": overlap.kappa_method,
        "n_alone": len(overlap.votes) - len(overlap.shared),
        "pairs": list(map(_figures, found.pairs)),
    }
    if is_public():
        return facts | {"withheld": {"conflicts": "raw_inputs"}}
    return facts | {"conflicts": list(dict.fromkeys(one.item for one in overlap.conflicts))}


def _figures(overlap: Overlap) -> dict[str, object]:
    return {
        "sets": overlap.sets,
        "n_items": overlap.n_items,
        "n_outputs": overlap.n_outputs,
        "agreement": overlap.agreement,
        "kappa": overlap.kappa,
        "n_conflicts": len(overlap.conflicts),
    }


def print_agreement(found: LabelComparison) -> None:
    overlap, noun = found.overlap, found.overlap.compared[:-1]
    n_shared, (low, high) = len(overlap.shared), found.interval
    by = "both" if len(overlap.sets) == 2 else "at least two of them"
    of_items = f", of {count(overlap.n_items, 'item')}," if overlap.n_outputs else ""
    say(
        f"{listed(f'`{name}`' for name in overlap.sets)} agree on "
        f"{n_shared - len(overlap.conflicts):,} of the {count(n_shared, noun)}{of_items} that {by} "
        f"label: {overlap.agreement:.3f} {'≈' * found.is_approximate}[{low:.3f}, {high:.3f}]."
    )
    if overlap.kappa is None:
        say("Kappa is undefined: only one answer was ever given, so chance would agree as often.")
    else:
        say(
            f"{_METHODS[overlap.kappa_method]} kappa is {number(overlap.kappa, 2)}, where 1 is "
            "perfect agreement and 0 is what chance would give."
        )
    if n_alone := len(overlap.votes) - n_shared:
        say(f"Not counted: {count(n_alone, noun)} that only one set labels.")
    report_reordered(overlap.n_reordered)
    if len(overlap.sets) > 2:
        say()
        _print_pairs(found)
    say()
    said = f"{count(len(overlap.conflicts), 'conflict')}."
    if overlap.settling_sets:
        settling = listed(f"`{name}`" for name in overlap.settling_sets)
        said += f" Still open after {settling}: {len(overlap.open_conflicts):,}."
    say(said)
    if overlap.open_conflicts and not is_public():
        _print_conflicts(overlap)


def _print_pairs(found: LabelComparison) -> None:
    figures = [found.overlap.compared.capitalize(), "Agreement", "Cohen's kappa"]
    rows = [
        [
            listed(pair.sets),
            f"{len(pair.shared):,}",
            f"{pair.agreement:.3f}",
            "undefined" if pair.kappa is None else number(pair.kappa, 2),
        ]
        for pair in found.pairs
    ]
    print_table(["Sets", *figures], rows, right=figures)


def _print_conflicts(overlap: Overlap) -> None:
    conflicts = list(overlap.open_conflicts.items())
    for subject, votes in conflicts[:MOST_QUOTED]:
        output = f", output {short(subject.output_sha256, 8)}" if subject.output_sha256 else ""
        said = {name: overlap.text_of(vote) for name, vote in votes.items()}
        say(f"  {subject.item}{output}: {who_says_what(said)}")
    if len(conflicts) > MOST_QUOTED:
        say(f"  … and {len(conflicts) - MOST_QUOTED:,} more, which --json and --out list.")
    spellings: dict[AcceptedAnswers, str] = {}
    for vote in (vote for _, votes in conflicts for vote in votes.values()):
        spellings.setdefault(vote.answer, brief_answer(overlap.text_of(vote)))
    kinds = Counter(frozenset(vote.answer for vote in votes.values()) for _, votes in conflicts)
    if repeated := [(kind, n) for kind, n in kinds.most_common(_MOST_DISAGREEMENTS) if n > 1]:
        say("The commonest disagreements:")
    for kind, n in repeated:
        say(f"  {n:,} between {listed(sorted(f'`{spellings[answer]}`' for answer in kind))}")
