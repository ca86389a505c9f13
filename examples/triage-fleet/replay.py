"""The arms' callable: a captured decision, replayed through the fleet with another decider."""

from functools import partial
from typing import Any

import deciders
from fleet import investigate

from evaluation_harness import Result


def replay(body: dict[str, Any], decider: str, **settings: float) -> Result:
    decide = partial(getattr(deciders, decider), **settings)
    done = investigate(body["signal"], body["probes"], decide)
    output = {"decision": done.decision, "model": done.model}
    return Result(output, cost_usd=done.cost_usd, artifacts={"probes": done.probes})
