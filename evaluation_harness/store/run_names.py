"""Finds the stored run that `ARM`, `ARM@previous` or `ARM@RUN` refers to."""

from __future__ import annotations

import re
from collections.abc import Sequence

from evaluation_harness.errors import EvhError
from evaluation_harness.store.runs import Run
from evaluation_harness.text.phrasing import evh_command
from evaluation_harness.text.spelling import suggest, suggest_arm

PREVIOUS = "previous"
RUN_ID = re.compile(r"\d{8}-\d{6}-")
"""Matches the date and time at the start of a run's id."""
_SHORTEST_PART = 4


def pick_run(runs: Sequence[Run], name: str, dataset: str, goal: str | None = None) -> Run:
    """Return the run that `ARM@RUN` or `ARM@previous` names, or an arm's latest on the dataset.

    Raises if there is none. `goal` is used only in the error's hint on how to make a run.
    """
    here = [run for run in runs if run.dataset == dataset]
    if run := pinned_run(here, name) or next((r for r in reversed(here) if r.arm == name), None):
        return run
    arm, _, wanted = name.rpartition("@")
    own = [run.run for run in here if run.arm == arm]
    if own and wanted == PREVIOUS:
        raise EvhError(
            f"the arm `{arm}` has no whole run before its current one on the dataset `{dataset}`",
            "It has one once it is changed and run again. Until then, name another arm.",
        )
    if len(alike := runs_with_id([run for run in here if run.arm == arm], wanted)) > 1:
        raise EvhError(
            f"`{wanted}` is part of the ids of {len(alike):,} runs of `{arm}`",
            f"Give more of the id, as in `{arm}@{alike[-1].run}`.",
        )
    if own:
        raise EvhError(
            f"the arm `{arm}` has no run `{wanted}` on the dataset `{dataset}`",
            suggest(wanted, [PREVIOUS, *own]),
        )
    hint = suggest_arm(name, {run.arm for run in here})
    on_any_goal = "`evh run` with a goal on that dataset"
    command = evh_command("run", "--goal", goal) if goal else on_any_goal
    raise EvhError(
        f"the arm `{name}` has no run on the dataset `{dataset}`",
        f"{hint} To run it, use {command}.".strip(),
    )


def pinned_run(runs: Sequence[Run], name: str) -> Run | None:
    """Return the run that `ARM@RUN` or `ARM@previous` names, or None.

    The result is None for a plain arm's name, even one that contains `@`. Each dataset has its own
    previous run, so pass only the runs on one dataset.
    """
    if any(run.arm == name for run in runs):
        return None
    arm, _, wanted = name.rpartition("@")
    own = [run for run in runs if run.arm == arm]
    if wanted == PREVIOUS:
        return next(iter(earlier_runs(own)), None)
    return found[0] if len(found := runs_with_id(own, wanted)) == 1 else None


def runs_with_id(runs: Sequence[Run], part: str) -> list[Run]:
    """Return the run with exactly this id, or else the runs whose id contains `part`.

    A match inside the arm's name does not count, since a git revision such as `main` might occur
    there.
    """
    if whole := [run for run in runs if run.run == part]:
        return whole
    holding = (run for run in runs if part in run.run and len(part) >= _SHORTEST_PART)
    return [run for run in holding if part not in "-".join(run.run.split("-")[2:-1])]


def earlier_runs(own: Sequence[Run], *, raced_out: bool = False) -> list[Run]:
    """Return the complete runs before the last of `own`, newest first.

    The first is `ARM@previous`. `own` is one arm's runs on one dataset. A run and those that retry
    or resume it count as one. With `raced_out`, return the runs that a race stopped instead.
    """
    by_id = {run.run: run for run in own}
    first_attempts: dict[str, str] = {}
    for run in own:
        parent = by_id.get(run.parent or "")
        goes_on = parent is not None and _continues(run, parent)
        first_attempts[run.run] = first_attempts.get(run.parent or "", "") if goes_on else run.run
    latest: dict[str, Run] = {}
    for run in reversed(own):
        is_wanted = run.is_raced_out if raced_out else run.status == "DECIDED"
        if is_wanted and first_attempts[run.run] != first_attempts[own[-1].run]:
            latest.setdefault(first_attempts[run.run], run)
    return list(latest.values())


def _continues(run: Run, parent: Run) -> bool:
    """Return whether a run only resumes or retries its parent.

    A run with other replicates or prices counts as a change, although it reuses its parent's
    outputs.
    """
    if run.system is None or parent.system is None:
        return True
    if run.replicates != parent.replicates:
        return False
    if run.format > 1:
        return parent.format == 1 or run.system.settings_sha256 == parent.system.settings_sha256
    # After an edit was undone, the first release named the edited arm's run as the parent too.
    files = run.system.files
    same_files = all(files.get(path, then) == then for path, then in parent.system.files.items())
    return same_files and run.system.sha256 == parent.system.sha256
