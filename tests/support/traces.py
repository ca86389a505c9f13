"""Synthetic OpenTelemetry traces, as OTLP JSON."""

import json

from evaluation_harness.captures.records import read_chain

START_S = 1_735_689_600  # 2025-01-01T00:00:00Z


def attributes(values):
    def typed(value):
        if isinstance(value, int):
            return {"intValue": str(value)}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    return [{"key": key, "value": typed(one)} for key, one in values.items() if one is not None]


def trace_id(number):
    return f"{number:032x}"


def span(number, parent=None, said=None, *, trace=1, at=None, name="step", error=None):
    """`at` is its start and end in seconds. By default spans follow one another by their number."""
    start, end = at or (number, number + 0.5)
    return {
        "traceId": trace_id(trace),
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(START_S * 10**9 + int(start * 10**9)),
        "endTimeUnixNano": str(START_S * 10**9 + int(end * 10**9)),
        "attributes": attributes(said or {}),
        "status": {} if error is None else {"code": 2, "message": error},
    }


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def calling(name, call_id, **arguments):
    call = {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}
    return {"role": "assistant", "parts": [call]}


def result(call_id, response):
    part = {"type": "tool_call_response", "id": call_id, "response": response}
    return {"role": "tool", "parts": [part]}


def chat(prompt="Q", reply="A", usage=(100, 10), operation="chat"):
    """The attributes of a model call. Text stands for one message."""
    tokens_in, tokens_out = usage or (None, None)
    return {
        "gen_ai.operation.name": operation,
        "gen_ai.request.model": "m",
        "gen_ai.input.messages": [text("user", prompt)] if isinstance(prompt, str) else prompt,
        "gen_ai.output.messages": [text("assistant", reply)] if isinstance(reply, str) else reply,
        "gen_ai.usage.input_tokens": tokens_in,
        "gen_ai.usage.output_tokens": tokens_out,
    }


def tool(name, call_id=None, arguments=None, response=None):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": response,
    }


def export(*spans, service="desk"):
    resource = {"attributes": attributes({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def capture(project, importer="otel", name="c", flags="", **query):
    """The records by id, and what the command warned of."""
    query = json.dumps({"path": "traces.jsonl", **query})
    done = project.evh(
        f"capture --importer {importer} --capture {name} --force {flags} --query", query
    )
    held = read_chain(project.project, name)
    return {key: one.record for key, one in held.items()}, " ".join(done.stderr.split())


def lines_of(transcript):
    """A short line for each message."""

    def line(message):
        calls = [one["function"] for one in message.get("tool_calls", ())]
        said = [message["content"] or "", *(f"{c['name']}{c['arguments']}" for c in calls)]
        return f"{message['role']}: {' '.join(filter(None, said))}"

    return list(map(line, transcript))
