"""Holm's step-down correction, which holds under any dependence between the tests."""

from collections.abc import Sequence

from evaluation_harness.stats.law import require_share


def holm(p_values: Sequence[float], alpha: float) -> list[bool]:
    """Return which hypotheses to reject, with at most an alpha chance of rejecting a true one."""
    require_share("alpha", alpha)
    if not all(0 <= p <= 1 for p in p_values):
        raise ValueError("a p-value must lie between 0 and 1")
    rejected = [False] * len(p_values)
    for done, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] > alpha / (len(p_values) - done):
            break
        rejected[index] = True
    return rejected
