"""A small agent on OpenAI's SDK, traced into a file by one real instrumentation library.

Usage: instrumented_agent.py MODULE BASE_URL FILE. Each library patches the SDK for good, so each
gets a process. The only exporter writes FILE, and the only request goes to BASE_URL.
"""

import json
import sys
from contextlib import suppress
from importlib import import_module

import openai
from opentelemetry.exporter.otlp.json.file import FileSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

SYSTEM = {"role": "system", "content": "Answer briefly."}
CITY = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": CITY}}]


def answer(client, messages):
    while True:
        reply = client.chat.completions.create(model="asked-1", messages=messages, tools=TOOLS)
        message = reply.choices[0].message
        messages.append(message.model_dump(exclude_none=True))
        if not message.tool_calls:
            return
        for call in message.tool_calls:
            found = f"Sun in {json.loads(call.function.arguments)['city']}"
            messages.append({"role": "tool", "tool_call_id": call.id, "content": found})


def main(module, base_url, file):
    provider = TracerProvider(resource=Resource.create({"service.name": "desk"}))
    provider.add_span_processor(SimpleSpanProcessor(FileSpanExporter(file)))
    import_module(module).OpenAIInstrumentor().instrument(tracer_provider=provider)
    request = provider.get_tracer("desk").start_as_current_span
    client = openai.OpenAI(base_url=base_url, api_key="none", max_retries=0)

    messages = [SYSTEM]
    for question in ("Weather in Zürich and Oslo?", "And in Rome?"):
        with request("POST /chat"):
            messages.append({"role": "user", "content": question})
            answer(client, messages)
    with request("POST /chat"), suppress(openai.APIError):
        answer(client, [{"role": "user", "content": "Fail."}])
    with request("GET /health"):
        pass
    streamed = {"stream": True, "stream_options": {"include_usage": True}}
    asked = [{"role": "user", "content": [{"type": "text", "text": "Stream."}]}]
    list(client.chat.completions.create(model="asked-1", messages=asked, **streamed))
    provider.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
