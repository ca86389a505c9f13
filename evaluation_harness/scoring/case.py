"""`Case`: the input, output and labels that a measure is given to score."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Case:
    """One output of one arm for one item. Build one by hand to test a scorer."""

    input: Any = None
    """The item's body: a string, or its JSON value."""
    output: Any = None
    """The answer, without the reasoning that it may have opened with."""
    expected: tuple[Any, ...] = ()
    """The reference's labels for the item. Matching any one of them is a right answer."""
    fields: dict[str, Any] = field(default_factory=dict)
    artifacts: dict[str, Any] = field(default_factory=dict)
    transcript: list[dict[str, Any]] | None = None
    """The conversation behind the output, in OpenAI's chat form. None if the arm gave none."""

    @property
    def reasoning(self) -> Any:
        """What the model wrote before its answer, or None."""
        return self.artifacts.get("reasoning")


class CaseWithBadTranscript(Case):
    """A case whose arm gave a transcript that cannot be read, as opposed to giving none."""
