"""Work out which arms a command acts on, which ones `run` gates, and which it cannot run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from evaluation_harness.decisions.gate import is_relative
from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.gating import Gating
from evaluation_harness.evidence.scales import scales_of
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.store.runs import RunOfRevision
from evaluation_harness.text.phrasing import evh_command, some_of


def known_arms(evidence: Evidence, goal: Goal, written: Sequence[str]) -> list[str]:
    """Resolve the `--arm` values to arm names. A pattern is matched against the goal's arms."""
    names = evidence.expand(written, evidence.arms_of(goal))
    for name in names:
        if not evidence.knows(name):
            raise evidence.unknown(name, goal.dataset)
    return names


def runs_to_label(evidence: Evidence, written: Sequence[str], dataset: str) -> list[str]:
    """Resolve the names of runs to be labelled, each to the form `ARM@RUN`.

    Labels cite their run, so a run that only git holds is refused.
    """
    with_runs = sorted({run.arm for run in evidence.runs if run.dataset == dataset})
    runs = {name: evidence.pick(name, dataset) for name in evidence.expand(written, with_runs)}
    for name, run in runs.items():
        if isinstance(run, RunOfRevision):
            raise EvhError(
                f"`{name}` is a run that only git holds, and labels must cite one in data/runs",
                "Merge that revision first, or name another run.",
            )
    return [f"{run.arm}@{run.run}" for run in runs.values()]


def deleted_arm_fault(evidence: Evidence, arm: str) -> EvhError | None:
    """Return the error for an arm that was run from a file that is now deleted, or else None."""
    own = [run for run in evidence.runs if run.arm == arm]
    if arm in evidence.authored_arms or not own or own[-1].imported:
        return None
    return EvhError(
        f"the arm `{arm}` cannot be run, since its file is gone",
        f"Restore data/arms/{arm}.yaml, or stop naming the arm. "
        f"To keep its last results, name it as `{arm}@{own[-1].run}`.",
    )


def candidates(gating: Gating, named: Sequence[str], *, by_flag: bool) -> list[str]:
    """Return the named arms that the policy should gate.

    The goal's baseline is included only if no rule compares with it, and it is either named with
    `--arm` (`by_flag`) or the only arm.
    """
    baseline = gating.baseline()
    if is_relative(baseline):
        return [arm for arm in named if arm in gating.evidence.known_arms]
    others = [arm for arm in named if arm != (baseline or gating.goal.baseline)]
    if baseline is None:
        return list(named if by_flag else others or named)
    if not others:
        raise _nothing_to_gate(gating, named[0])
    return others


def gateable(gating: Gating, arms: Sequence[str]) -> list[str]:
    """Return the arms whose latest run is not itself their baseline. Raise if there are none."""
    evidence, dataset = gating.evidence, gating.dataset.dataset

    def is_its_baseline(arm: str) -> bool:
        baseline = gating.baseline_of(arm)
        theirs = evidence.runs_of(baseline, dataset)[-1:] if baseline else []
        return bool(theirs) and evidence.runs_of(arm, dataset)[-1:] == theirs

    if others := [arm for arm in arms if not is_its_baseline(arm)]:
        return others
    if is_relative(baseline := gating.baseline()):
        raise EvhError(
            f"there is nothing to gate: no arm has another run than in `{str(baseline)[1:]}`",
            "Where that is no fault, as in CI, use "
            f"{evh_command('gate', gating.name, '--arm', '*', '--if-changed')}.",
        )
    raise _nothing_to_gate(gating, evidence.runs_of(arms[0], dataset)[-1].arm)


def require_baselines(gating: Gating, arms: Iterable[str]) -> None:
    """Check that each arm's baseline names a usable run, as on a git branch, before any call."""
    for baseline in dict.fromkeys(map(gating.baseline_of, arms)):
        if baseline and gating.evidence.arm_and_version(baseline)[1] not in (None, PREVIOUS):
            gating.evidence.pick(baseline, gating.dataset.dataset)


def beyond_running(evidence: Evidence, goal: Goal, arms: Iterable[str]) -> Iterator[str]:
    """Yield advice for each arm that cannot be called and lacks complete, current results."""
    for arm in arms:
        if arm in evidence.authored_arms:
            continue
        run = evidence.run_for_goal(arm, goal.dataset)
        importing = f"`evh import-run FILE --dataset-id {goal.dataset}`"
        if arm not in evidence.known_arms:
            if run is None or run.status != "DECIDED":
                yield f"`{arm}` names no whole run on {goal.dataset}. Name another in the goal."
        elif run is None:
            yield f"`{arm}` has no results on {goal.dataset}. Bring them with {importing}."
        elif stale := evidence.staleness(run):
            yield f"The imported run of `{arm}` is stale: {stale}. Use `evh import-run`."
        elif run.status != "DECIDED":
            yield f"The imported run of `{arm}` is partial. Bring a whole one with {importing}."


def short_of_replicates(evidence: Evidence, goal: Goal, arms: Iterable[str]) -> Iterator[str]:
    """Yield a warning for each pass^k or pass@k for which an arm has too few replicates."""
    authored = {*evidence.authored_arms} & {*arms}
    counts = {arm: evidence.today(arm).arm.replicates for arm in authored}
    for name, scale in scales_of(goal).items():
        k = scale.draw.k if scale.draw else 0
        if short := sorted(f"`{arm}`" for arm, n in counts.items() if n < k):
            yield (
                f"`{name}` needs {k} replicates of each item, so it has no figure for "
                f"{some_of(short)}. Write `replicates: {k}` or more in each arm's file."
            )


def _nothing_to_gate(gating: Gating, arm: str) -> EvhError:
    arm = arm if arm in gating.evidence.known_arms else arm.rpartition("@")[0]
    gate = evh_command("gate", gating.name, "--arm", arm, "--baseline", f"{arm}@previous")
    return EvhError(
        f"`{arm}` is the baseline, and cannot be gated against itself",
        f"Name another arm. To hold `{arm}` to its own last version, run it without --policy, and "
        f"then use {gate}.",
    )
