"""Find and drop text that an SDK's limit on attribute length has truncated.

OTLP does not mark truncated values, so the limit is inferred from JSON that breaks off.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from evaluation_harness.importers.spans import Span
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES
from evaluation_harness.text.nested import strings_in


def length_limits(attributes: Mapping[str, Any]) -> set[int]:
    """Return the lengths at which a span's JSON input or output breaks off.

    Only values that OpenInference's `mime_type` attributes declare to be JSON are checked.
    """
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
    """Return the span without its truncated parts: those with text exactly as long as a limit.

    A prompt is kept if only its instructions were truncated, since it still has the user's input.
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
