"""Describe how a removal affects the remaining evidence, so that no verdict changes unnoticed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.housekeeping.dependents import Dependents, revision_of
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.labels import Reference
from evaluation_harness.store.project import Project
from evaluation_harness.store.sheets import read_sheet_record, sheet_record_files
from evaluation_harness.text.phrasing import listed
from evaluation_harness.views.sources.opening import open_facts


def consequences(held: Holdings, dependents: Dependents) -> Iterator[str]:
    """Yield a sentence for each effect on the runs, goals, labels and judges that stay."""
    yield from _on_runs(held, dependents)
    yield from _on_goals(held, dependents)
    yield from _on_references(held, dependents)
    yield from _on_sheets(held, dependents)
    yield from _on_grades(dependents)
    if dependents.names("judge validation"):
        yield "A judge that loses a validation is judged by its earlier ones, or is not validated."


def goals_at_stake(held: Holdings, dependents: Dependents) -> list[str]:
    """Return the remaining goals whose answer might change.

    Deciding a goal is slow, so only these are decided before and after the removal.
    """
    ids = dependents.names("run")
    datasets = {run.dataset for run in held.roster.runs if run.run in ids}
    relabelled = {thing.dataset for thing in dependents.going if thing.kind == "reference"}

    def is_at_stake(goal: Goal) -> bool:
        return (
            goal.dataset in datasets
            or not relabelled.isdisjoint(held.lineage_of(goal.dataset))
            or bool(dependents.names("judge validation") or dependents.names("arm"))
            or any(dependents.loses(name, goal) for name in held.roster.arms_in(goal))
        )

    return [name for name, goal in dependents.goals().items() if is_at_stake(goal)]


def recommendations(project: Project, goals: Sequence[str]) -> dict[str, str]:
    """Return each goal's answer in a few words, for comparing before and after a change."""
    answers = dict.fromkeys(goals, "no recommendation")
    facts = open_facts(project, public=False)
    for name in answers:
        with suppress(EvhError):
            if chosen := facts.goal(name).view.recommendation:
                policies = listed(f"`{policy}`" for policy in chosen.blocked_by)
                blocked = f", blocked by {policies}" if policies else ""
                answers[name] = f"`{chosen.arm}` ({chosen.evidence}{blocked})"
    return answers


def _on_runs(held: Holdings, dependents: Dependents) -> Iterator[str]:
    before, after, staying = Evidence(held.project), Evidence(held.project), dependents.roster
    before.runs, after.runs = list(held.roster.runs), list(staying.runs)
    ids, datasets = dependents.names("run"), dependents.names("dataset")
    going = [run for run in held.roster.runs if run.run in ids and run.dataset not in datasets]
    for arm, dataset in dict.fromkeys((r.arm, r.dataset) for r in going if r.arm in staying.known):
        for name in [arm, *sorted(_pinned_names(held, dependents, arm, dataset))]:
            with suppress(EvhError):  # An arm that cannot be read counts for nothing.
                yield from _change_of_run(before, after, name, dataset)
        own = [run for run in held.roster.runs if (run.arm, run.dataset) == (arm, dataset)]
        fresh = max((at for at, run in enumerate(own) if run.fresh), default=None)
        if fresh is not None and own[fresh].run in ids:
            yield (
                f"`{own[fresh].run}` was made with --fresh. Without it, the older outputs of "
                f"`{arm}` can count and be reused again, until the next `evh run --fresh`."
            )


def _pinned_names(held: Holdings, dependents: Dependents, arm: str, dataset: str) -> set[str]:
    """Return the names, such as `ARM@previous`, by which goals and policies pick the arm's runs."""
    goals = {name: goal for name, goal in dependents.goals().items() if dataset in goal.datasets}
    names = {name for goal in goals.values() for name in held.roster.arms_in(goal)}
    for policy, baseline in held.policy_baselines.items():
        if held.policies[policy].goal in goals:
            names.add(arm + baseline if baseline.startswith("@") else baseline)
    return {name for name in names if name != arm and held.roster.split(name)[0] == arm}


def _change_of_run(before: Evidence, after: Evidence, name: str, dataset: str) -> Iterator[str]:
    then, now = before.run_for_goal(name, dataset), after.run_for_goal(name, dataset)
    if then and not now:
        yield f"`{name}` is left with no run on `{dataset}`."
    elif now and (now != then or before.staleness(now) != after.staleness(now)):
        stale = after.staleness(now) if name == now.arm else None
        state = f" It is stale, since {stale}." if stale else ""
        state += "" if now.status == "DECIDED" else " It is not whole."
        yield f"For `{name}` on `{dataset}`, the run that counts becomes `{now.run}`.{state}"
    elif now and name == now.arm:
        yield f"For `{name}` on `{dataset}`, the run that counts is still `{now.run}`."


def _on_goals(held: Holdings, dependents: Dependents) -> Iterator[str]:
    staying = dependents.roster
    for name, goal in dependents.goals().items():
        after = staying.arms_in(goal)
        if left := [f"`{arm}`" for arm in held.roster.arms_in(goal) if arm not in after]:
            yield f"The goal `{name}` goes on without {listed(left)}."
        loses_baseline = goal.baseline and dependents.loses(goal.baseline, goal)
        for key, policy in held.policies.items() if loses_baseline else ():
            if policy.goal == name and policy.compares and key not in held.policy_baselines:
                yield f"The policy `{key}` compares arms, so its gate needs --baseline from now on."


def _on_sheets(held: Holdings, dependents: Dependents) -> Iterator[str]:
    """Warn of sheets that show a removed run and may still be with a labeller.

    A sheet that has been imported is dealt with as a label set.
    """
    runs, datasets = dependents.names("run"), dependents.names("dataset")
    files = sheet_record_files(held.project) if runs else []
    returned = {row.get("sheet") for one in held.label_sets if files for row in held.rows_of(one)}
    for path in (path for path in files if path.stem not in returned):
        record = read_sheet_record(held.project, path)
        shown = {run for row in record.rows for run in (*row.runs, row.baseline_run)}
        if record.dataset not in datasets and shown & runs:
            yield (
                f"The sheet of {held.project.relative(path)} has not been imported. Its grades "
                "will count only for the outputs that a remaining run holds."
            )


def _on_grades(dependents: Dependents) -> Iterator[str]:
    for label_set, arms in dependents.outlived_grades():
        whose = listed(f"`{arm}`" for arm in sorted(arms))
        yield (
            f"The label set `{label_set.name}` of `{label_set.dataset}` stays whole, since it also "
            f"grades other arms. Its grades of {whose} count only for the outputs that a "
            "remaining run holds."
        )


def _on_references(held: Holdings, dependents: Dependents) -> Iterator[str]:
    staying = [one for one in held.references if revision_of(one) not in dependents.going]
    for name in held.datasets:
        line = held.lineage_of(name)
        before, after = _latest(held.references, line), _latest(staying, line)
        for silver, then in before.items() if name not in dependents.names("dataset") else ():
            what = f"silver/{silver}" if silver else "gold"
            if silver not in after:
                yield f"`{name}` is left without {what}, until `evh reference-promote` makes it."
            elif (now := after[silver]) != then:
                sets = listed(f"`{made.set}`" for made in now.sets)
                yield f"The {what} of `{name}` goes back to that from {sets}, on `{now.dataset}`."


def _latest(references: list[Reference], line: list[str]) -> dict[str | None, Reference]:
    """Return the references that apply to the first dataset in a lineage.

    Silver references are keyed by name, and the gold one by None.
    """
    own = [one for one in references if one.dataset in line]
    own.sort(key=lambda one: (-line.index(one.dataset), one.revision))
    return {one.silver: one for one in own}
