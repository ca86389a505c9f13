"""Reads the Markdown file that tells a labeller what to do."""

from __future__ import annotations

from pathlib import Path

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_PROMPT_BYTES, MIB
from evaluation_harness.tables.text import open_bytes, with_line_feeds


def read_instructions(path: Path) -> str:
    file = str(path)
    with open_bytes(path, file) as opened:
        data = opened.read(MAX_PROMPT_BYTES + 1)
    if len(data) > MAX_PROMPT_BYTES:
        problem = f"instructions are limited to {MAX_PROMPT_BYTES // MIB} MiB"
        raise EvhError(problem, "Shorten them.", file=file)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise EvhError("this is not UTF-8 text", "Save it as Markdown, in UTF-8.", file=file)
    if not text.strip():
        raise EvhError("this file is empty", "Write in it, or leave out --instructions.", file=file)
    return with_line_feeds(text).strip("\n")
