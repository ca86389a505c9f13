"""Export two months of a synthetic fleet: its ledger, its issues and its owner's review.

Every signal, probe answer, secret and comment here is made up. Production's decisions are not
written in: they come from running its decider on each signal.
"""

import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from deciders import production
from fleet import investigate

Row = dict[str, Any]

START, DAYS = datetime(2025, 9, 1, tzinfo=UTC), 61
FINGERPRINTS = {"errors": 230, "alerts": 130, "support": 30, "test": 2, "staging": 600}
SERVICES = ("checkout", "search", "billing", "ingest", "accounts")
MESSAGES = {
    "errors": (
        "Connection pool exhausted after {n} ms",
        "Deadlock while updating order {n}",
        "Cannot parse the upstream reply at byte {n}",
        "Client closed the request after {n} ms",
        "Retry {n} succeeded on the replica",
        "Cache lookup failed, and fell back to the database in {n} ms",
    ),
    "alerts": (
        "p95 latency exceeded {n} ms",
        "Queue depth is {n}",
        "Health check failed {n} s ago",
    ),
    "support": (
        "Customer {n} writes that their export has been stuck since the morning and nobody replies",
        "Customer {n} writes that the payment page failed twice before it took their card",
    ),
    "test": ("Test signal {n}, please ignore",),
}
MESSAGES["staging"] = MESSAGES["errors"]
CLOSE_COMMENTS = {
    True: ("Fixed in the last deploy.", "Real regression, fixed by a rollback.", "Fixed the leak."),
    False: ("Noise: the retry covers it.", "Just noise from a crawler.", "Noise, nothing to do."),
}


@dataclass(frozen=True)
class Cause:
    """What lies behind a recurring fingerprint. Only the simulator, and the owner, know it."""

    fingerprint: str
    source: str
    service: str
    message: str
    is_real: bool
    loudness: float


def simulate(seed: int) -> dict[str, list[Row]]:
    rng = random.Random(seed)
    ledger: list[Row] = []
    issues: list[Row] = []
    review: list[Row] = []
    for cause in _causes(rng):
        rows = [_decision(rng, cause, time) for time in _times(rng)]
        ledger += rows
        raised = (row for row in rows if row["decision"] in ("file", "escalate"))
        if first := next(raised, None):
            issues.append(_issue(rng, cause, first, len(issues) + 1))
        # The owner looks over most decisions that no issue's verdict will reach.
        unreached = (row for row in rows if not first or row["at"] > first["at"])
        verdict = "real" if cause.is_real else "noise"
        review += [
            {"decision": r["id"], "verdict": verdict} for r in unreached if rng.random() < 0.85
        ]
    return {"ledger": sorted(ledger, key=lambda row: row["at"]), "issues": issues, "review": review}


def _causes(rng: random.Random) -> Iterator[Cause]:
    for source, number in FINGERPRINTS.items():
        for _ in range(number):
            is_real, messages = rng.random() < 0.3, MESSAGES[source]
            # Real problems lean to the first messages, without keeping to them.
            message = messages[int(len(messages) * rng.random() ** (1.8 if is_real else 0.7))]
            fingerprint = f"{rng.getrandbits(32):08x}"
            yield Cause(
                fingerprint, source, rng.choice(SERVICES), message, is_real, rng.gauss(0, 0.3)
            )


def _times(rng: random.Random) -> list[datetime]:
    first = rng.uniform(0, DAYS)
    days = [first, *(first + rng.expovariate(1 / 4) for _ in range(rng.choice((0, 0, 1, 2, 4))))]
    return sorted(START + timedelta(seconds=round(day * 86400)) for day in days if day < DAYS)


def _decision(rng: random.Random, cause: Cause, time: datetime) -> Row:
    def strength(noise: float) -> float:
        return max(0.0, 1.3 * cause.is_real + 0.35 + cause.loudness + rng.gauss(0, noise))

    signal = {
        "service": cause.service,
        "message": cause.message.format(n=rng.randrange(100, 9000)),
        "level": rng.choices(
            ("warning", "error", "fatal"), (2, 6, 2) if cause.is_real else (8, 10, 1)
        )[0],
        "events": round(rng.lognormvariate(3 + strength(0.4), 0.9)),
    }
    secret = rng.choice(
        (f"token=demo-{rng.getrandbits(64):016x}", f"user{rng.randrange(999)}@example.com", "", "")
    )
    probes: Row = {
        "state": {"resolved": rng.random() < (0.02 if cause.is_real else 0.15)},
        "metrics": {"error_rate_ratio": round(0.8 + 0.9 * strength(0.5), 2)},
        "logs": {
            "error_lines": round(2 + 10 * strength(0.8)),
            "last": f"GET /{cause.service} {secret}".strip(),
        },
        "traces": {"failed_share": round(0.11 * strength(0.4), 3)},
    }
    probes = {name: None if rng.random() < 0.04 else answer for name, answer in probes.items()}
    done = investigate(signal, probes, production)
    return {
        "id": f"{cause.fingerprint}@{time:%Y%m%dT%H%M%S}",
        "at": time.isoformat(),
        "fingerprint": cause.fingerprint,
        "source": cause.source,
        "signal": signal,
        "probes": probes,
        "model": done.model,
        "decision": done.decision,
    }


def _issue(rng: random.Random, cause: Cause, decision: Row, number: int) -> Row:
    hours = round(rng.expovariate(1 / (60 if cause.is_real else 14)), 1)
    return {
        "number": number,
        "fingerprint": cause.fingerprint,
        "opened_at": decision["at"],
        "closed_at": (datetime.fromisoformat(decision["at"]) + timedelta(hours=hours)).isoformat(),
        "close_comment": rng.choice(CLOSE_COMMENTS[cause.is_real]),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, exported in simulate(seed=1).items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in exported))
        print(f"Wrote {len(exported):,} synthetic rows to {folder / name}.jsonl")
