"""Work out the trace that a removal must leave, so that everything hidden stays hidden.

A trace holds hashes of the removed text, by which its copies and quotations are still recognised.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from evaluation_harness.store.datasets import Dataset, lineage, list_datasets
from evaluation_harness.store.project import Project
from evaluation_harness.store.traces import HiddenSource, Trace
from evaluation_harness.views.privacy.hiding import Hiding, Mark
from evaluation_harness.views.privacy.quoting import readings_of
from evaluation_harness.views.privacy.stored_text import StoredText
from evaluation_harness.views.privacy.traces import Hashes, hash_of, packed


@dataclass(frozen=True)
class Going:
    """The things that a removal deletes, of those from which hiding is worked out."""

    datasets: Collection[str]
    captures: Collection[str]
    runs: Collection[str]
    gold_of: Collection[str]
    """The datasets whose gold reference changes."""


class Tracing:
    """Compares what is hidden before a removal with what would be hidden after it."""

    def __init__(self, project: Project, going: Going) -> None:
        self._project, self._going = project, going
        self._datasets = {one.dataset: one for one in list_datasets(project)}
        self._before = StoredText(project, self._datasets.__getitem__)
        self.hiding = Hiding(project, self._datasets, self._before.reader)
        self.hidden_going = [name for name in self.hiding.datasets if name in going.datasets]
        self._wall = self._before.wall_around(
            self.hidden_going, self.hiding, self.hiding.traces, publishes_inputs=False
        )

    def quotes_what_goes(self, text: str) -> bool:
        """Whether a text quotes a hidden dataset being removed, or hidden text removed earlier."""
        return any(map(self._wall.quotation_in, readings_of(text)))

    def trace(self, arms: Iterable[str], goals: Iterable[str]) -> Trace | None:
        """Return the trace to store, or None if the removal loses nothing that hiding needs.

        `arms` and `goals` are those whose settings must stay withheld.
        """
        before, going = self.hiding, self._going
        if not before.hides_anything:
            return None
        staying = {n: one for n, one in self._datasets.items() if n not in going.datasets}
        stored = StoredText(self._project, staying.__getitem__, going.runs, going.gold_of)
        after = Hiding(self._project, staying, stored.reader)
        reached = self._reached()
        hashes, lengths = _hashes_of(self._before, before, reached)
        for kind, kept in _hashes_of(stored, after, [n for n in reached if n in staying])[
            0
        ].items():
            hashes[kind] -= kept
        marks = before.followed_marks - after.followed_marks
        marks.update(*(own for name in self.hidden_going for own in before.marks_of(name)))
        hashes["mark"] = {hash_of(*mark) for mark in marks if mark[0] != "source"}
        trace = Trace(
            hashes={kind: packed(own) for kind, own in hashes.items() if own},
            lengths=sorted(lengths) if hashes["whole"] else [],
            sources=self._sources(after, marks),
            arms=sorted(set(arms) - before.traces.arms),
            goals=sorted(set(goals) - before.traces.goals),
        )
        return None if trace == Trace() else trace

    def _reached(self) -> list[str]:
        """Return the hidden datasets that lose text, their own or text held by an ancestor."""
        going = self._going
        touched = {run.dataset for run in self._before.runs if run.run in going.runs}
        touched.update(going.datasets, going.gold_of)

        def is_touched(dataset: Dataset) -> bool:
            return any(one.dataset in touched for one in lineage(self._project, dataset))

        return [name for name in self.hiding.datasets if is_touched(self._datasets[name])]

    def _sources(self, after: Hiding, marks: Collection[Mark]) -> list[HiddenSource]:
        """Return each hidden source that loses a capture, a hidden record or its cause to hide."""
        before, groups = self.hiding, self.hiding.sources
        records: dict[str, set[bytes]] = {}
        for mark in marks:
            if mark[0] == "source":
                records.setdefault(str(mark[1]), set()).add(hash_of(mark[2]))
        still_hidden = after.hidden_captures().difference(self._going.captures)
        for capture in before.hidden_captures() - still_hidden:
            records.setdefault(groups.of_capture[capture], set())
        return [
            HiddenSource(captures=groups.read_by(group), records=packed(own))
            for group, own in sorted(records.items())
        ]


def _hashes_of(stored: StoredText, hiding: Hiding, names: list[str]) -> tuple[Hashes, set[int]]:
    hashes, lengths = stored.wall_around(names, hiding, publishes_inputs=False).hashes()
    for name in names:
        for kind, own in hiding.items_to_trace(name).hashes().items():
            hashes.setdefault(kind, set()).update(own)
    return hashes, lengths
