"""`EvhError`, the base class of every error that is shown to users."""

from __future__ import annotations


class EvhError(Exception):
    """A fault in configuration, input or usage.

    `problem` and `remedy` are safe to show anyone: they may name arms, datasets, columns and
    project files, but never quote data. Whatever is quoted (a cell, an item id, a reply, another
    program's message) goes in `detail`, which public surfaces leave out. `str()` is the safe form.
    """

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        *,
        file: str = "",
        line: int | None = None,
        detail: str = "",
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.remedy = remedy
        self.file = file
        self.line = line
        self.detail = detail

    def describe(self, *, with_detail: bool) -> str:
        """Format the error as lines of text: where it is, what is wrong, and what to do next."""
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        lines = [f"{place}: {self.problem}" if place else self.problem]
        if self.detail:
            quoted = self.detail if with_detail else "(detail withheld: error_detail)"
            lines += [f"  {line}" for line in quoted.split("\n")]
        if self.remedy:
            lines.append(self.remedy)
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.describe(with_detail=False)
