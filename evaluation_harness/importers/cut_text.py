"""Text that an SDK's limit on an attribute's length has cut short, which OTLP does not mark."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from evaluation_harness.importers.spans import Span
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES
from evaluation_harness.text.nested import strings_in


def length_limits(attributes: Mapping[str, Any]) -> set[int]:
    """The lengths at which a span's JSON breaks off. OpenInference says which values are JSON."""
    values = (
        attributes.get(f"{side}.value")
        for side in ("input", "output")
        if attributes.get(f"{side}.mime_type") == "application/json"
    )
    return {
        len(value)
        for value in values
        if isinstance(value, str)
        and value.startswith(("{", "["))
        and not value.rstrip().endswith(("}", "]"))
    }


def without_cut_text(span: Span, limits: Collection[int]) -> Span:
    """Text that is exactly as long as a limit was cut there too.

    A prompt of which only the instructions were cut still has the user's input.
    """
    if not limits or span.kind == "tool":
        return span

    def is_cut(value: object) -> bool:
        return any(len(text) in limits for text in strings_in(value))

    said = [message for message in span.prompt if message["role"] not in INSTRUCTING_ROLES]
    return replace(
        span,
        input=None if is_cut(span.input) else span.input,
        output=None if is_cut(span.output) else span.output,
        prompt=[] if is_cut(said) else span.prompt,
        reply=[] if is_cut(span.reply) else span.reply,
        is_garbled=span.is_garbled or is_cut([span.prompt, span.reply]),
    )
