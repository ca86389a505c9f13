"""Reads the synthetic fleet's exported ledger, and works out what followed each decision."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from evaluation_harness import Record

EXPORT = "build/triage-fleet"


class Importer:
    """The query may name `sources`. Test signals are left out unless it names `test`."""

    def __init__(self, options: dict[str, Any]) -> None:
        pass

    def records(self, query: dict[str, Any]) -> Iterator[Record]:
        folder = Path(query.get("export", EXPORT))
        ledger = _read(folder / "ledger.jsonl")
        issues = {(i["fingerprint"], i["opened_at"]): i for i in _read(folder / "issues.jsonl")}
        last_seen = {row["fingerprint"]: row["at"] for row in ledger}
        since, until = (
            query.get(k) and datetime.fromisoformat(query[k]) for k in ("since", "until")
        )
        for row in ledger:
            time = datetime.fromisoformat(row["at"])
            is_wanted = row["source"] in query.get("sources", ("errors", "alerts", "support"))
            if not is_wanted or (since and time < since) or (until and time >= until):
                continue
            outcome = {
                "decided": {"decision": row["decision"], "model": row["model"]},
                "recurred": last_seen[row["fingerprint"]] > row["at"],
            }
            if issue := issues.get((row["fingerprint"], row["at"])):
                was_open = datetime.fromisoformat(issue["closed_at"]) - time
                outcome["hours_open"] = was_open / timedelta(hours=1)
            fields = {key: row[key] for key in ("fingerprint", "source")}
            fields |= {key: row["signal"][key] for key in ("level", "service")}
            body = {"signal": row["signal"], "probes": row["probes"]}
            yield Record(row["id"], body, fields, time, {"system": "ledger"}, outcome=outcome)


def _read(path: Path) -> list[dict[str, Any]]:
    with path.open() as lines:
        return list(map(json.loads, lines))
