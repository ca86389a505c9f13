"""Stores, in `data/hidden/`, hashes of what must stay hidden after what hid it was removed.

The files hold no text. Each removal adds one that is named by its hash and never changes, so git
branches merge cleanly.
"""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest_bytes, short
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import (
    RESTORE,
    Part,
    Stored,
    entries_of,
    read_bytes,
    read_stored,
)

Kind = Literal[
    "mark",  # What makes an item plainly the same one: its input's hash, its URL, its family.
    "id",
    "id_and_input",
    "input",  # An input, or a part of one that is neither a category nor a template.
    "field",  # A field or a URL of that kind.
    "import",  # An imported file, or all of a run's outputs or scores.
    "said",  # An imported conversation or output, or what was asked.
    "whole",  # A text that gives an item away when all of it is quoted.
    "start",  # The first words of such a text.
    "short",  # An input that gives an item away only where it stands alone.
    "echo",  # Words in a row of an input, that few items share.
    "quotation",  # Words in a row of anything else.
]


class CaptureSource(Part):
    """What a capture read, in enough detail to tell whether another one read the same source."""

    importer: str
    settings_sha256: str
    paths: list[str]


class HiddenSource(Part):
    """The captures that hidden items came from, and which of their records were hidden."""

    captures: list[CaptureSource]
    records: str
    """The hashes of the hidden records' ids."""


class Trace(Stored):
    """The hashes that one removal leaves behind, so that the same text stays hidden elsewhere."""

    hashes: dict[Kind, str] = Field(default_factory=dict)
    """For each kind, sorted hashes of eight bytes, joined and in Base64."""
    lengths: list[int] = Field(default_factory=list)
    """How many words the texts under `whole` have."""
    sources: list[HiddenSource] = Field(default_factory=list)
    arms: list[str] = Field(default_factory=list)
    goals: list[str] = Field(default_factory=list)
    """Together with `arms`: the goals and arms whose settings were written for hidden items."""


def trace_file(project: Project, trace: Trace) -> Path:
    return project.data / "hidden" / f"{short(digest_bytes(trace.to_bytes()))}.json"


def trace_files(project: Project) -> list[Path]:
    return entries_of(project.data / "hidden", "*.json")


def read_trace(project: Project, path: Path) -> Trace:
    trace = read_stored(project, path, Trace)
    if path.stem != short(digest_bytes(read_bytes(project, path).replace(b"\r\n", b"\n"))):
        problem = "this file has changed: its name no longer matches its hash"
        raise EvhError(problem, RESTORE, file=project.relative(path))
    return trace


def list_traces(project: Project) -> list[Trace]:
    return [read_trace(project, path) for path in trace_files(project)]
