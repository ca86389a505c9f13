"""The triage measures. A no-decision is wrong whichever the truth was."""

from fleet import ACTIONS

from evaluation_harness import Case

_RAISES = ("file", "escalate")


def triage_cost(case: Case, miss: float, stage: str = "decision") -> float:
    """In false alarms. `stage: model` scores the decider's own word, before the fleet's gates."""
    if _is_right(case, stage):
        return 0.0
    return miss if _is_real(case) else 1.0


def correct(case: Case) -> bool:
    return _is_right(case, "decision")


def false_alarm(case: Case) -> bool | None:
    """Of the signals that were noise."""
    return None if _is_real(case) else not _is_right(case, "decision")


def missed(case: Case) -> bool | None:
    """Of the signals that were real problems."""
    return not _is_right(case, "decision") if _is_real(case) else None


def _is_real(case: Case) -> bool:
    return any(label in _RAISES for label in case.expected)


def _is_right(case: Case, stage: str) -> bool:
    # A chat arm answers in a word, and has no gates.
    said = case.output[stage] if isinstance(case.output, dict) else str(case.output)
    action = (said or "").strip(" .\n").lower()
    return action in ACTIONS and (action in _RAISES) == _is_real(case)
