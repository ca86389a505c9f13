"""A small agent on OpenAI's SDK, traced into a file by one real instrumentation library.

Usage: instrumented_agent.py MODULE BASE_URL FILE STORY. Each library patches the SDK for good, so
each gets a process. The only exporter writes FILE, and the only request goes to BASE_URL.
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


def user(text):
    return {"role": "user", "content": text}


def ask(client, *messages, **settings):
    return client.chat.completions.create(model="asked-1", messages=list(messages), **settings)


def desk(client, tracer):
    request = tracer.start_as_current_span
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


def two_choices(client, _tracer):
    ask(client, user("Q"), n=2)


def long_texts(client, _tracer):
    ask(client, user("Q " * 400 + "?"))
    ask(client, user("At length."))
    ask(client, {"role": "system", "content": "S " * 400}, user("Q"))
    ask(client, user("Short."))


def decorated(client, tracer):
    """Functions as OpenInference's decorators record them."""
    from openinference.instrumentation import OITracer, TraceConfig

    tracer = OITracer(tracer, TraceConfig())

    @tracer.chain
    def with_history(question, messages):
        return ask(client, SYSTEM, *messages, user(question)).choices[0].message.content

    @tracer.chain
    def returns_nothing(question):
        ask(client, user(question))

    @tracer.chain
    def returns_a_stream(question):
        return ask(client, user(question), stream=True)

    @tracer.chain
    def returns_its_state(question):
        draft = ask(client, user(question)).choices[0].message.model_dump(exclude_none=True)
        return {"messages": [user(question), draft], "answer": "Final."}

    with_history("New?", [user("Old?"), {"role": "assistant", "content": "Then."}])
    returns_nothing("Q")
    list(returns_a_stream("Q"))
    returns_its_state("Q")


def main(module, base_url, file, story):
    provider = TracerProvider(resource=Resource.create({"service.name": "desk"}))
    provider.add_span_processor(SimpleSpanProcessor(FileSpanExporter(file)))
    import_module(module).OpenAIInstrumentor().instrument(tracer_provider=provider)
    client = openai.OpenAI(base_url=base_url, api_key="none", max_retries=0)
    globals()[story](client, provider.get_tracer("desk"))
    provider.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
