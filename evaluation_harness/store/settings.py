"""The model of `data/project.yaml`, which holds the settings of a whole project."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from evaluation_harness.store.project import SETTINGS_FILE, Project
from evaluation_harness.store.yamlfile import Authored, read_yaml

LONGEST_TEXT = 1_000_000
EARLIER_RUNS = 2

Category = Literal[
    "raw_inputs",
    "raw_outputs",
    "judge_rationales",
    "artifacts",
    "error_detail",
    "system_config",
    "label_notes",
    "span_names",
]
TRANSCRIPT_NEEDS: tuple[Category, ...] = ("raw_inputs", "raw_outputs", "artifacts")
"""The categories that must all be public before a transcript is published.

A conversation mixes all three, and any message may repeat another.
"""


class Settings(Authored):
    """A project's title, and which kinds of text it publishes."""

    title: str = "Evaluations"
    description: str = ""
    """Markdown for the catalog's home page."""
    egress: tuple[Category, ...] = ()
    """The categories of text that public surfaces may show. By default, none."""
    longest_text: int = Field(default=LONGEST_TEXT, ge=100, strict=True)
    """The longest input, output or transcript that the catalog shows whole, in bytes.

    The catalog cuts a longer one, and says so.
    """
    earlier_runs: int = Field(default=EARLIER_RUNS, ge=0, le=50, strict=True)
    """How many of each arm's earlier runs have their outputs published in the catalog."""


def read_settings(project: Project) -> Settings:
    return read_yaml(project.inside(project.root / SETTINGS_FILE), Settings, SETTINGS_FILE)
