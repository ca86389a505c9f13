"""Extract the reasons for a promptfoo result's scores, from its verdict and its assertions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

OVERALL = ("pass", "score")


def reasons_of(row: Any, columns: Iterable[str]) -> dict[str, str]:
    """Return the reason for each score column that has one.

    An overall score gets every reason. A named score gets those of the assertions behind it.
    """
    grading = row.get("gradingResult") or {}
    # promptfoo lists the members of a set of assertions here too, after the set itself.
    parts = [part for part in grading.get("componentResults") or [] if part and part.get("reason")]
    verdict = str(grading.get("reason") or "")
    is_repeated = any(part["reason"] == verdict for part in parts)
    overall = "\n".join([*([] if is_repeated else [verdict]), *map(_line, parts)])
    reasons = {
        column: overall
        if column in OVERALL
        else "\n".join(_line(part) for part in parts if _gives(part, column))
        for column in columns
    }
    return {column: reason.strip() for column, reason in reasons.items() if reason.strip()}


def _assertion(part: Any) -> Any:
    return part.get("assertion") or (part.get("metadata") or {}).get("assertionSet") or {}


def _gives(part: Any, column: str) -> bool:
    return _assertion(part).get("metric") == column or column in (part.get("namedScores") or {})


def _line(part: Any) -> str:
    kind = _assertion(part).get("type") or "assertion"
    return f"{kind} {'passed' if part.get('pass') else 'failed'}: {part['reason']}"
