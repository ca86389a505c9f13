"""Plan an arm's run on a dataset: which calls are still needed, and what they may cost."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from evaluation_harness.evidence.current import Evidence
from evaluation_harness.runs.reuse import Reusable, find_reusable
from evaluation_harness.scoring.items import Items
from evaluation_harness.store.arms import ARMS, Arm, Chat
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.goals import Goal
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.placeholders import UnfilledError
from evaluation_harness.store.project_files import unmatched_patterns
from evaluation_harness.store.prompts import Prompts
from evaluation_harness.store.rows import Entry
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.store.runs import Run, SystemVersion
from evaluation_harness.store.system_versions import ArmToday
from evaluation_harness.store.transcripts import TranscriptError, text_of
from evaluation_harness.systems.building import chat_of, check_arm
from evaluation_harness.systems.system import Call

_CHARACTERS_A_TOKEN = 4
_USUAL_REPLY_TOKENS = 256


@dataclass(frozen=True)
class Plan:
    """The work for one arm on one dataset: the stored answers to reuse and the calls to make."""

    name: str
    today: ArmToday
    items: Items
    version: SystemVersion
    latest: Run | None
    is_current: bool
    """Whether the latest run is still current for the arm, and not stale."""
    reusable: Reusable
    calls: list[Call]
    needs_run: bool
    trial_items: Sequence[str] | None = None
    """The ids of the items that a trial covers, or None if this is not a trial."""

    @property
    def n_answers(self) -> int:
        return len(self.trial_items or self.items.entries) * self.arm.replicates

    @property
    def arm(self) -> Arm:
        return self.today.arm

    def turns(self, order: Sequence[int]) -> dict[str, int]:
        """Map each item's id to its position in `order`, a list of the dataset's row numbers."""
        items = list(self.items.entries)
        return {items[at]: turn for turn, at in enumerate(order)}

    @property
    def entries(self) -> list[Entry]:
        return list(self.items.entries.values())

    @property
    def continues(self) -> bool:
        """Whether this retries, resumes or extends the latest run."""
        reused = [run.run for run in self.reusable.runs]
        return self.is_current or bool(self.latest and self.latest.run in reused)

    @property
    def parent(self) -> str | None:
        """The id of the run that this one continues, if any."""
        return self.latest.run if self.latest and self.continues else None

    @property
    def title(self) -> str:
        return f"{self.name} on {self.items.dataset.dataset}"


def plan_run(evidence: Evidence, name: str, items: Items, *, fresh: bool) -> Plan:
    """Plan a run of the arm on every item. With `fresh`, no stored answer is reused."""
    dataset, today = items.dataset, _checked_arm(evidence, name)
    arm, version = today.arm, today.version
    latest = next(reversed(evidence.runs_of(name, dataset.dataset)), None)
    is_current = bool(latest and latest.system and not fresh and not evidence.staleness(latest))
    # Looking a recorded decision up again cannot find what was not there.
    if (
        is_current
        and latest
        and latest.status == "DECIDED"
        and (arm.system.recorded or not latest.errors)
    ):
        return Plan(name, today, items, version, latest, True, Reusable(), [], False)
    reusable, calls = _work_left(evidence, name, items, items.entries, fresh=fresh)
    return Plan(
        name, today, items, reusable.joined_to(version), latest, is_current, reusable, calls, True
    )


def plan_trial(evidence: Evidence, name: str, items: Items, chosen: Sequence[str]) -> Plan:
    today = _checked_arm(evidence, name)
    reusable, calls = _work_left(evidence, name, items, chosen, fresh=False)
    version = reusable.joined_to(today.version)
    return Plan(name, today, items, version, None, False, reusable, calls, True, chosen)


def random_order(entries: Sequence[Entry]) -> list[int]:
    """Return the items' positions in a random order, which is the same for every arm and run."""
    return sorted(range(len(entries)), key=lambda at: digest(["order", entries[at]["item"]]))


def _checked_arm(evidence: Evidence, name: str) -> ArmToday:
    today = evidence.today(name)
    for index, fault in unmatched_patterns(evidence.project, today.arm.system).items():
        raise ARMS.blame(evidence.project, name, fault, "system", "files", index)
    return today


def _work_left(
    evidence: Evidence, name: str, items: Items, wanted: Collection[str], *, fresh: bool
) -> tuple[Reusable, list[Call]]:
    """Return the stored answers that these items can reuse, and the calls for the rest."""
    today, dataset = evidence.today(name), items.dataset
    arm, entries = today.arm, [items.entries[item] for item in wanted]
    paid = () if fresh else evidence.runs_and_trials
    own = [run for run in paid if run.arm == name and run.run not in evidence.undone_by_fresh]
    reusable = find_reusable(evidence.project, today, dataset, entries, own)
    calls = [
        Call(item, replicate, None if arm.system.recorded else items.inputs[item])
        for item in wanted
        for replicate in range(arm.replicates)
        if (item, replicate) not in reusable.rows
    ]
    if calls:
        has_inputs = dataset.sources_sha256 is not None and not arm.system.recorded
        check_arm(arm, items.inputs.values() if has_inputs else ())
    return reusable, calls


def estimate_cost(evidence: Evidence, plan: Plan) -> tuple[float | None, str]:
    """Return the estimated cost of the plan's calls, or None, and the basis of the estimate."""
    if not plan.calls or plan.arm.system.recorded:
        return 0.0, "nothing is called"
    own = [run for run in evidence.runs_and_trials if run.arm == plan.name and run.system]
    chat = chat_of(plan.arm)
    is_priced = bool(chat and chat.price_per_mtok)
    for run in reversed(own):
        costs = [c for c in evidence.numbers(run).cost_usd if c is not None]
        if costs and not (is_priced and evidence.staleness(run)):
            return fmean(costs) * len(plan.calls), "from an earlier run's mean cost"
    if chat and is_priced:
        prompts, lengths = Prompts(chat), []
        for call in plan.calls:
            with suppress(UnfilledError, TranscriptError):
                sent = prompts.messages(call.input)
                texts = (text_of(one) + value_text(one.get("tool_calls")) for one in sent)
                lengths.append(sum(map(len, texts)) + len(value_text(chat.params.get("tools"))))
        return chat_cost(chat, lengths), "from the prompts' length"
    return None, "no price, and no earlier cost"


def chat_cost(chat: Chat, prompt_lengths: Sequence[int]) -> float | None:
    """Estimate the cost of prompts of these lengths in characters, or None with no price."""
    most = chat.params.get("max_completion_tokens") or chat.params.get("max_tokens")
    reply = min(most, _USUAL_REPLY_TOKENS) if isinstance(most, int) else _USUAL_REPLY_TOKENS
    tokens = (sum(prompt_lengths) / _CHARACTERS_A_TOKEN, reply * len(prompt_lengths))
    return chat.price_per_mtok.of(*tokens) if chat.price_per_mtok else None


def judge_cost(judge: Judge, calls: Sequence[Call]) -> float | None:
    """Estimate the cost of asking the judge one question about each call.

    Each text that has not been written yet is counted as a reply of the usual length.
    """
    n_unwritten = (1 + len(judge.further_material)) * (2 if judge.compares else 1)
    length = len(judge.whole_rubric) + n_unwritten * _USUAL_REPLY_TOKENS * _CHARACTERS_A_TOKEN
    return chat_cost(judge.chat, [length + len(value_text(call.input)) for call in calls])


def new_pairs(
    evidence: Evidence, goal: Goal, arms: Sequence[str], plans: Sequence[Plan]
) -> list[Call]:
    """Return a call for each pair that a preference judge will have to compare.

    These are the pairs in which the arm's answer or the baseline's has yet to be made.
    """
    owner, version = evidence.arm_and_version(str(goal.baseline))
    pairs: list[Call] = []
    for dataset in goal.datasets:
        own = {plan.name: plan for plan in plans if plan.items.dataset.dataset == dataset}
        changed = {call.item: call.input for call in own[owner].calls} if owner in own else {}
        if version == PREVIOUS and changed:
            changed = {
                item: changed.get(item)
                for item in own[owner].trial_items or own[owner].items.entries
            }
        elif version:
            changed = {}
        for arm in (arm for arm in arms if arm != goal.baseline):
            run = evidence.run_for_goal(arm, dataset)
            replicates = own[arm].arm.replicates if arm in own else run.replicates if run else 0
            pairs += [
                Call(item, n, body) for item, body in changed.items() for n in range(replicates)
            ]
            pairs += (
                [call for call in own[arm].calls if call.item not in changed] if arm in own else []
            )
    return pairs
