"""Group datasets into families by descent, and find the goals that use each dataset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.shapes import DatasetView

from .name_order import in_order


class Families:
    """Each dataset's children, relatives and goals."""

    def __init__(self, datasets: Mapping[str, DatasetView], goals: Sequence[GoalView]) -> None:
        self.datasets = datasets
        self.children: dict[str, list[str]] = {name: [] for name in datasets}
        for name in in_order(datasets):
            self.children.get(datasets[name].made_from.parent or "", []).append(name)
        self.goals: dict[str, list[GoalView]] = {name: [] for name in datasets}
        for goal in goals:
            for name in dict.fromkeys([goal.dataset, *(one.dataset for one in goal.beside)]):
                self.goals.get(name, []).append(goal)
        self._members: dict[str, list[str]] = {}
        for name, one in datasets.items():
            if one.made_from.parent not in datasets:
                family = self._from(name)
                self._members |= dict.fromkeys(family, family)

    def members(self, name: str) -> list[str]:
        """Return the dataset's whole family, oldest first.

        Datasets whose files name each other as parents in a loop form no family.
        """
        return self._members.get(name, [name])

    def nearest(self, name: str, most: int) -> set[str]:
        """Return the dataset and its nearest relatives, `most` in all.

        Half of the places are kept for its ancestors.
        """
        line = [name]
        while len(line) <= most // 2 and (parent := self._parent(line[-1])) and parent not in line:
            line.append(parent)
        found = dict.fromkeys(line)
        for one in line:
            relatives = [*self.children[one], *filter(None, [self._parent(one)])]
            new = [other for other in relatives if other not in found][: most - len(found)]
            found |= dict.fromkeys(new)
            line += new
        return set(found)

    def _parent(self, name: str) -> str | None:
        parent = self.datasets[name].made_from.parent
        return parent if parent in self.datasets else None

    def _from(self, root: str) -> list[str]:
        family = [root]
        for name in family:
            family += self.children[name]
        return family
