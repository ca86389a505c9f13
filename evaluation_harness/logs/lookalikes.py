"""Warn about arm names, item ids and inputs that are kept separate but may be the same thing."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.task_log import quoted
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.text.phrasing import count

_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")


def alike_arms(imported: Collection[str], in_project: Collection[str]) -> list[str]:
    sentences = []
    for names in _alike([*in_project, *imported]):
        if any(name in imported for name in names):
            older = [name for name in names if name in in_project and name not in imported]
            whose = f" (the project already had {quoted(older)})" if older else ""
            sentences.append(
                f"{quoted(names)} differ only in letter case or spacing, and are separate arms"
                f"{whose}. If they are one system, spell it one way, import again, and delete the "
                "other spelling's folders in data/runs."
            )
    return sentences


def alike_ids(found: CollectedResults) -> list[str]:
    """Warn about item ids that differ only in letter case or spacing.

    Ids that one system has in both spellings are taken to differ on purpose.
    """
    groups = _alike(found.items)
    held = [{item for item, _ in arm.answers} for arm in found.arms.values()] if groups else []
    split = [ids for ids in groups if not any(own.issuperset(ids) for own in held)]
    if not split:
        return []
    first = found.items[split[0][1]]
    return [
        f"{first.file}{f', line {first.line}' if first.line else ''}: systems spell the ids of "
        f"{count(len(split), 'item')} in different letter case or spacing, so those are not paired."
    ]


def repeated_inputs(found: CollectedResults) -> list[str]:
    inputs = (item.input for item in found.items.values() if item.input is not None)
    copies = Counter(given if type(given) is str else canonical_json(given) for given in inputs)
    if not (n_copies := copies.total() - len(copies)):
        return []
    return [
        f"{count(n_copies, 'item has', 'items have')} the same input as an earlier one, and "
        "every item counts as evidence of its own. If they are repeats, the intervals are too "
        "narrow: make them replicates of one item, or import to a new dataset with --group-by."
    ]


def _alike(names: Iterable[str]) -> list[list[str]]:
    by_look = defaultdict(list)
    for name in dict.fromkeys(names):
        by_look[_UNSEEN.sub("", unicodedata.normalize("NFKC", name)).casefold()].append(name)
    return [group for group in by_look.values() if len(group) > 1]
