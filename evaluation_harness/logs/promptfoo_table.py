"""Read promptfoo's results up to version 2, where only the table links a result to its test."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any


def rows_of_table(summary: Any) -> Iterator[dict[str, Any]]:
    """Yield each cell of the table as the result that version 3 would write."""
    table, unclaimed = summary["table"], defaultdict(list)
    for result in summary["results"]:
        unclaimed[result["prompt"]["raw"], result["success"], result.get("latencyMs")].append(
            result
        )
    for test_index, line in enumerate(table["body"]):
        for prompt_index, cell in enumerate(line["outputs"] if line else []):
            if cell is None:
                continue
            result = _claim(unclaimed[cell["prompt"], cell["pass"], cell.get("latencyMs")], cell)
            yield result | {
                "testIdx": test_index,
                "promptIdx": prompt_index,
                "provider": result.get("provider") or {"id": cell["provider"]},
                "testCase": line.get("test"),
                "score": cell["score"],
                "namedScores": cell.get("namedScores"),
            }


def _claim(results: list[Any], cell: Any) -> Any:
    """Remove and return the result that best matches a table cell.

    The cell's own text cannot serve as the output, because it has the reason for a failure mixed
    in.
    """

    def likeness(place: int) -> tuple[bool, ...]:
        result = results[place]
        provider, output = (
            result.get("provider") or {},
            (result.get("response") or {}).get("output"),
        )
        return (
            cell.get("provider") in (provider.get("id"), provider.get("label")),
            result.get("gradingResult") == cell.get("gradingResult"),
            output == cell["text"],
            isinstance(output, str) and cell["text"].endswith(output),
        )

    if not results:
        raise ValueError("Its table has a cell that is not among its results.")
    return results.pop(max(range(len(results)), key=likeness))
