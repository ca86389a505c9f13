"""Find the runs to compare a goal's arms with: their previous runs, or a git revision's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evaluation_harness.decisions.recommendation import choose
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.past import NoRunThenError, Revision
from evaluation_harness.runs.revisions import BRANCH_POINT
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.labels import find_gold
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.store.runs import Run
from evaluation_harness.text.phrasing import grouped, some_of
from evaluation_harness.views.goals.goal import ArmStanding
from evaluation_harness.views.goals.scored import Recommended
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.views.privacy.text import Name, Phrase
from evaluation_harness.views.sources.live_goals import LiveGoal


@dataclass(frozen=True)
class Past:
    """The earlier state that a goal's arms are compared with.

    An arm that is in neither `runs` nor `lacking` is new, and has no earlier run.
    """

    runs: dict[Name, Name] = field(default_factory=dict)
    """The id of each arm's earlier run."""
    lacking: dict[Name, Phrase] = field(default_factory=dict)
    """For each arm that is not new and has no comparable earlier run, the reason."""
    commit: Name | None = None
    removed: list[ArmStanding] = field(default_factory=list)
    """The arms that the goal had in the revision and no longer has, as they stood there."""
    recommended: Recommended | None = None
    """The recommendation in the revision, under the goal as it was defined there."""
    notes: list[Phrase] = field(default_factory=list)


def past_of(evidence: Evidence, name: str, against: str, arms: Sequence[str]) -> Past:
    """Return the earlier state of the goal `name`. `against` is `PREVIOUS` or a git revision."""
    goal = evidence.goal(name)
    revision = None if against == PREVIOUS else evidence.revisions.require(against)
    runs, lacking = {}, {}
    for arm in arms:
        try:
            if run := _earlier_run(evidence, goal, arm, revision):
                runs[arm] = run.run
        except NoRunThenError:
            continue
        except EvhError as error:
            lacking[arm] = f"{error.problem[:1].upper()}{error.problem[1:]}. {error.remedy}".strip()
    if revision is None:
        return Past(runs, lacking)
    if name not in GOALS.names(revision.project):
        note = f"The goal is new: `{against}` does not have it."
        return Past(runs, lacking, revision.commit, notes=[note])
    try:
        then = LiveGoal(Guard(revision.project, public=False), revision.evidence, name).scored(())
        notes = list(_changes_to_the_question(evidence, revision, name))
    except EvhError as error:
        note = f"What the goal recommended in `{against}` is unknown, since there {error.problem}."
        return Past(runs, lacking, revision.commit, notes=[note])
    names_now = {revision.name_then(arm, evidence.runs): arm for arm in evidence.arms_of(goal)}
    gone = then.boards[0].arms.keys() - names_now.keys()
    removed = [arm for arm in then.view.arms if arm.arm in gone] if gone else []
    choice = choose(then.standings())
    recommended = Recommended.of(choice, names_now.get(choice.arm)) if choice else None
    return Past(runs, lacking, revision.commit, removed, recommended, notes)


def unmerged_note(evidence: Evidence, goal: str, names: Sequence[str]) -> list[Phrase]:
    """Return a warning if some `ARM@REV` is a run that REV gained after this branch left it."""
    dataset, found = evidence.goal(goal).dataset, []
    for name in names:
        arm, version = evidence.arm_and_version(name)
        revision = evidence.revisions.find(version) if version != PREVIOUS else None
        if revision and (run := evidence.pinned(name, dataset)) and revision.is_unmerged(run):
            found.append((f"`{arm}`", revision.name))
    return [
        f"`{revision}` has newer runs of {some_of(arms, 4)}, which this branch has not merged. "
        f"So these differences are not this branch's alone. Merge `{revision}`, or compare with "
        f"`{revision}{BRANCH_POINT}`, the commit at which the branch began."
        for revision, arms in grouped(found).items()
    ]


def _earlier_run(evidence: Evidence, goal: Goal, arm: str, revision: Revision | None) -> Run | None:
    if revision:
        run = evidence.pick(f"{arm}@{revision.name}", goal.dataset)
    elif current := evidence.run_for_goal(arm, goal.dataset):
        if not (earlier := evidence.before(current) or evidence.before(current, raced_out=True)):
            return None
        run = earlier[0]
    else:
        return None
    if run.dataset_sha256 != evidence.dataset(goal.dataset).sha256:
        raise EvhError(f"its earlier run was on other items than `{goal.dataset}` now holds")
    return run


def _changes_to_the_question(evidence: Evidence, revision: Revision, name: str) -> Iterator[str]:
    """Yield a note for each edit to the goal, its labels or its policies since the revision.

    Such an edit can change the goal's answer without any new run.
    """
    projects, where = (revision.project, evidence.project), f"`{revision.name}`"
    then, now = (GOALS.read(project, name) for project in projects)
    if then.dataset != now.dataset:
        yield f"In {where} the goal was on the dataset `{then.dataset}`."
    else:
        golds = (
            find_gold(one.project, one.dataset(now.dataset))
            for one in (revision.evidence, evidence)
        )
        if len({gold and gold.rows_sha256 for gold in golds}) > 1:
            yield f"The labels differ from those in {where}. Both runs are scored with today's."
    if then.measures != now.measures:
        yield f"The goal's measures differ from those in {where}. Both runs are scored by today's."
    if (then.decide, then.baseline) != (now.decide, now.baseline):
        yield f"The goal's `decide` or `baseline` differs from that in {where}."
    old, new = (
        {n: policy for n in POLICIES.names(one) if (policy := POLICIES.read(one, n)).goal == name}
        for one in projects
    )
    for edited in sorted(n for n in old if old[n] != new.get(n)):
        state = "differs from that" if edited in new else "is only"
        yield f"The policy `{edited}` {state} in {where}."
