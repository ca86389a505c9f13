"""Build the site for one audience, and collect the messages to print for its owner."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.environment import is_public_environment
from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.views.listing import publication
from evaluation_harness.views.sources.live import LiveFacts
from evaluation_harness.views.sources.opening import open_facts

from .build import build_site
from .host_limits import size_warnings

_PRIVATE = "PRIVATE: this site holds all text. Do not publish it."


@dataclass(frozen=True)
class Report:
    """What a build published, and its warnings. Two reports are equal if they print the same."""

    files: frozenset[str] = field(compare=False)
    published: list[str]
    warnings: list[str]

    def print(self) -> None:
        for line in self.published:
            say(line)
        for line in self.warnings:
            warn(line)


def check_audience(private: bool) -> None:
    """Refuse a private build in an environment that is marked public."""
    if private and is_public_environment():
        raise EvhError("--private is refused under EVH_PUBLIC", "Run it where that is not set.")


def build_and_report(project: Project, out: Path, base_url: str | None, private: bool) -> Report:
    facts = open_facts(project, public=not private)
    built = build_site(project, facts, out, base_url)
    quotations = facts.quotations() if isinstance(facts, LiveFacts) else ()
    overview = facts.overview()
    warnings = [
        *(f"{file} quotes hidden text, which stops a public build: {q}" for file, q in quotations),
        *built.warnings,
        *size_warnings(built.sizes, overview.longest_text, overview.earlier_runs),
    ]
    published = [_PRIVATE] if private else list(publication(facts))
    return Report(frozenset(built.sizes), published, warnings)
