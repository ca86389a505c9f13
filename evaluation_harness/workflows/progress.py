"""How long work tells a person that it is going on. This one says nothing."""

from __future__ import annotations


class Progress:
    def update(self, task: str, done: int, total: int) -> None:
        """`done` of `total` steps of the task are finished."""

    def note(self, text: str, detail: str = "") -> None:
        """`text` never quotes data; `detail` may."""
