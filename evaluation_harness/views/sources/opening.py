"""Open the facts of a folder, whether it is a live project or a copy of one."""

from __future__ import annotations

from evaluation_harness.evidence.current import Evidence, ScoreFreely
from evaluation_harness.store.project import Project
from evaluation_harness.store.writing import finish_stopped_change
from evaluation_harness.views.sources.facts import Facts
from evaluation_harness.views.sources.live import LiveFacts


def open_facts(project: Project, *, public: bool, score_freely: ScoreFreely | None = None) -> Facts:
    """Return the project's facts, as the public or the owner may see them.

    `score_freely` is called to score the earlier runs that are asked for, because views run no user
    code themselves.
    """
    if project.is_copy:
        # Imported late, so that a project's listings do not wait for NumPy.
        from evaluation_harness.views.sources.copied import CopiedFacts

        return CopiedFacts(project)
    finish_stopped_change(project)
    return LiveFacts(project, public=public, evidence=Evidence(project, score_freely))
