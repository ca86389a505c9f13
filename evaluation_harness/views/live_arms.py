"""The facts of an arm: its kind, its description and its settings."""

from __future__ import annotations

from evaluation_harness.store.arms import ARMS
from evaluation_harness.store.goals import GOALS
from evaluation_harness.views.config import config_of
from evaluation_harness.views.guard import Guard
from evaluation_harness.views.shapes import ArmView
from evaluation_harness.views.text import Shown
from evaluation_harness.workflows.evidence import Evidence


def arm_view(guard: Guard, evidence: Evidence, name: str) -> ArmView:
    project = guard.project
    if name not in evidence.authored_arms:
        return ArmView(name, None, "", Shown(None))
    arm = ARMS.read(project, name)
    # Prompts and params are written with a dataset in mind, and so may quote it.
    datasets = {run.dataset for run in evidence.runs if run.arm == name}
    for goal in (GOALS.read(project, goal) for goal in GOALS.names(project)):
        is_in = goal.arms is None or name in (*goal.arms, goal.baseline)
        datasets.update(goal.datasets if is_in else ())
    return ArmView(
        arm=name,
        kind=arm.system.kind,
        description=guard.prose(arm.description, project.relative(ARMS.path(project, name))),
        config=guard.text("system_config", lambda: config_of(project, arm), *datasets),
    )
