"""Ways to decide on a signal, from free and crude to thorough and dear."""

from fleet import Facts, Probe

_ALARMING = ("failed", "exceeded", "exhausted", "deadlock", "cannot")


def always_dismiss(signal: Facts, probe: Probe) -> str:
    return "dismiss"


def keywords(signal: Facts, probe: Probe) -> str:
    is_alarming = any(word in signal["message"].lower() for word in _ALARMING)
    return "file" if is_alarming and signal["level"] != "warning" else "dismiss"


def production(signal: Facts, probe: Probe) -> str:
    """What runs today: it trusts volume, and reads the logs."""
    state, logs = probe("state"), probe("logs")
    if state and state["resolved"]:
        return "cleanup"
    if logs is None:
        return "escalate"
    return "file" if logs["error_lines"] > 14 or signal["events"] > 150 else "dismiss"


def jumpy(signal: Facts, probe: Probe) -> str:
    """Raises anything on which any probe looks a little odd."""
    return "escalate" if max(_evidence(probe, name) for name in _WEIGHTS) > -0.3 else "dismiss"


def strict(signal: Facts, probe: Probe) -> str | None:
    """As `thorough`, but it gives no decision when a probe times out."""
    return None if None in map(probe, _WEIGHTS) else thorough(signal, probe)


def thorough(signal: Facts, probe: Probe) -> str:
    """Weighs all three probes, every time."""
    return _verdict(sum(_evidence(probe, name) for name in _WEIGHTS))


def adaptive(signal: Facts, probe: Probe, enough: float) -> str:
    """Asks the cheapest probe first, and stops as soon as the evidence is clear."""
    total = 0.0
    for name in _WEIGHTS:
        total += _evidence(probe, name)
        if abs(total - _RAISE_ABOVE) >= enough:
            break
    return _verdict(total)


def weigh(signal: Facts, probe: Probe, probes: list[str], raise_above: float) -> str:
    """Asks each of `probes`, and raises the signal if their evidence passes the threshold."""
    return "file" if sum(_evidence(probe, name) for name in probes) > raise_above else "dismiss"


# For each probe, cheapest first: its reading, the value that says nothing, and that of one unit.
_WEIGHTS = {
    "metrics": ("error_rate_ratio", 1.7, 0.3),
    "logs": ("error_lines", 12, 5),
    "traces": ("failed_share", 0.11, 0.03),
}
# Below zero, because a missed problem costs more than a false alarm.
_RAISE_ABOVE = -0.6


def _evidence(probe: Probe, name: str) -> float:
    """Above zero speaks for a real problem. A probe that timed out says nothing."""
    reading, neutral, unit = _WEIGHTS[name]
    answer = probe(name)
    return 0.0 if answer is None else float((answer[reading] - neutral) / unit)


def _verdict(evidence: float) -> str:
    return "file" if evidence > 2 else "escalate" if evidence > _RAISE_ABOVE else "dismiss"
