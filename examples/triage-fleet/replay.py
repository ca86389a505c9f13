"""The arms' callable: a captured decision, replayed through the fleet with another decider."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import deciders
from fleet import Investigation, investigate

from evaluation_harness import Result


def replay(body: dict[str, Any], decider: str, **settings: Any) -> Result:
    decide = partial(getattr(deciders, decider), **settings)
    done = investigate(body["signal"], body["probes"], decide)
    output = {"decision": done.decision, "model": done.model}
    artifacts, transcript = {"probes": done.probes}, list(_messages(body, done))
    return Result(output, cost_usd=done.cost_usd, artifacts=artifacts, transcript=transcript)


def _messages(body: dict[str, Any], done: Investigation) -> Iterator[dict[str, Any]]:
    """The investigation as a conversation, in which each probe is a tool call."""
    signal = body["signal"]
    yield {"role": "user", "content": "{level} in {service}: {message}".format(**signal)}
    for name in done.probes:
        function = {"name": name, "arguments": json.dumps({"service": signal["service"]})}
        call = {"id": name, "type": "function", "function": function}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        answer = body["probes"].get(name)
        content = "The probe timed out." if answer is None else json.dumps(answer)
        yield {"role": "tool", "tool_call_id": name, "content": content}
    yield {"role": "assistant", "content": f"Decision: {done.model or 'none'}."}
