"""The sentences that explain a goal's answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from evaluation_harness.decisions.metrics import Comparison, Metric, settled
from evaluation_harness.decisions.recommendation import Choice, Obstacle
from evaluation_harness.decisions.standings import Standings
from evaluation_harness.figures import percent
from evaluation_harness.phrasing import count, listed
from evaluation_harness.store.goals import Bounds
from evaluation_harness.store.policies import MIN_CLUSTERS
from evaluation_harness.views.goal_shapes import GoalRecord

_MOST_NAMED = 3
_OBSTACLES: dict[Obstacle, str] = {
    "lone_arm": "No other arm remains to compare it with.",
    "measure_may_not_decide": (
        "{primary} may not decide: it is retired, or its judge needs `evh judge-validate`."
    ),
    "no_paired_method": "No audited test compares two arms on {primary}: it is not a mean.",
    "no_range": "{primary} declares no `range`, so no interval on it can decide.",
    "approximate_method_not_permitted": (
        "The items are grouped, so the intervals are approximate; "
        "`allow_approximate_methods: true` lets them decide."
    ),
    "insufficient_clusters": f"The items fall into fewer than {MIN_CLUSTERS} groups.",
    "too_close": "It is the best so far, but {doubt}.",
}


def more_items_sentence(more_items: int | Literal["none"] | None) -> str:
    if more_items == "none":
        return "At these scores, no number of further items would settle it."
    return f"About {count(more_items, 'more item')} would settle it." if more_items else ""


def headline(record: GoalRecord, arm: str, metric: Metric, versus: Comparison | None) -> str:
    measure, level = record.measures[record.primary], percent(record.decide.confidence_level)
    said = f"{arm} scores {measure.show(metric.estimate)} on {record.primary}"
    said += (
        f", with a {level} interval of {measure.show_interval(metric)}" if metric.interval else ""
    )
    said += "; lower is better." if measure.better == "lower" else "."
    if versus:
        said += f" Against the baseline {record.baseline}, that is {measure.show_metric(versus)}"
        if versus.wins + versus.losses + versus.ties:
            said += f": better on {count(versus.wins, 'item')}, worse on {versus.losses:,}"
        return f"{said}."
    return f"{said} It is the baseline." if arm == record.baseline else said


def reasons(record: GoalRecord, standings: Standings, choice: Choice) -> Iterator[str]:
    primary, margin, leader = record.primary, record.decide.margin, standings.order[0]
    others = count(len(standings.order) - 1, "other arm")
    level = f"{percent(record.decide.confidence_level)} confidence"
    if choice.obstacle:
        rival = choice.not_shown.get(leader)
        doubt = f"within {margin:g} of {rival}" if margin else f"as good as {rival}"
        doubt = f"it is not shown to be {doubt} at {level}"
        yield _OBSTACLES[choice.obstacle].format(primary=primary, doubt=doubt)
        yield from filter(None, [more_items_sentence(choice.more_items)])
        if choice.obstacle == "too_close" and choice.more_items is None:
            yield "It is more groups, and not more items in the same groups, that would settle it."
    else:
        claim = f"within {margin:g} of the best" if margin else "the best"
        yield f"Tested against {others}, it is shown at {level} to be {claim} on {primary}."
        if choice.arm != leader:
            why = _preferred_for(standings, choice.arm, leader)
            yield f"{leader} leads on {primary}, but {choice.arm} is good enough and {why}."
        if passed_over := list(choice.not_shown):
            verb = "is" if len(passed_over) == 1 else "are"
            yield (
                f"{_some(passed_over)} would win the tie-break, "
                f"but {verb} not shown to be good enough."
            )
    tied = [arm for arm in standings.order[1:] if standings.ranks[arm] == 1]
    if tied and choice.arm == leader:
        why = _preferred_for(standings, leader, tied[0])
        yield f"It ties exactly with {_some(tied)}, and {why}."
    unconfirmed = [m for m, state in standings.limits(choice.arm).items() if state == "unconfirmed"]
    if unconfirmed:
        yield f"Its limit on {listed(unconfirmed)} is unconfirmed: no interval shows that it holds."
    sample = standings.samples(primary)[choice.arm]
    if n_missing := sample.n_eligible - sample.n_observed:
        yield f"{primary} gave no score for {count(n_missing, 'item')}, which widens the intervals."


def why_out(record: GoalRecord, standings: Standings, arm: str) -> str | None:
    entrant, rerun = standings.board.arms[arm], f"`evh run --goal {record.goal}`"
    match standings.ruled_out.get(arm):
        case None:
            return None
        case "not_run":
            return f"Not run yet: use {rerun}."
        case "stale":
            return f"Its run is stale, since {entrant.stale}: use {rerun}."
        case "partial":
            return "Its run is partial, and only a finished one counts."
        case "stopped_early":
            return f"Its run stopped early, for a gate: {rerun} finishes it."
        case "stale_scores":
            return f"Its scores are stale: run `evh rescore --goal {record.goal}`."
        case "no_scores":
            return f"It has no observed score on {record.primary}."
        case "wrote_reference":
            return "It wrote the reference, so its scores would only measure it against itself."
        case "limit":
            broken = (m for m, state in standings.limits(arm).items() if state == "broken")
            return " ".join(_broken(record, standings, arm, measure) for measure in broken)


def advice(record: GoalRecord, standings: Standings) -> str:
    """What to do when there is no recommendation."""
    setting, causes = record.settings[0], set(standings.ruled_out.values())
    if not causes:
        return "The goal has no arm. Write data/arms/NAME.yaml, or use `evh import-run`."
    if setting.reference is None and "no_scores" in causes:
        return (
            f"{setting.dataset} has no gold reference, and only gold decides. Promote labels with "
            f"`evh reference-promote --dataset-id {setting.dataset} --tier gold`, and then "
            f"`evh rescore --goal {record.goal}`."
        )
    if causes & {"not_run", "stale", "partial", "stopped_early"}:
        return (
            f"No arm has a finished, current run that counts. Use `evh run --goal {record.goal}`."
        )
    if "stale_scores" in causes:
        return f"The scores are stale. Run `evh rescore --goal {record.goal}`."
    if causes == {"no_scores"}:
        return f"No item has a score. `evh inspect --goal {record.goal}` shows why."
    return "Every arm is ruled out. Add an arm, or reconsider the goal's limits."


def _broken(record: GoalRecord, standings: Standings, arm: str, name: str) -> str:
    limit, measure = record.decide.limits[name], record.measures[name]
    said = f"It breaks the limit on {name}: {measure.show(standings.value(arm, name))} is"
    if isinstance(limit, Bounds):
        value = standings.value(arm, name) or 0.0
        is_over = limit.max is not None and value > limit.max
        return f"{said} {'above' if is_over else 'below'} {limit.max if is_over else limit.min:g}."
    theirs = measure.show(standings.value(record.baseline or "", name))
    return f"{said} significantly worse than the baseline's {theirs}."


def _preferred_for(standings: Standings, arm: str, other: str) -> str:
    for measure in standings.tie_break:
        values = (standings.value(name, measure) for name in (arm, other))
        if len({None if value is None else settled(value) for value in values}) > 1:
            return f"wins the tie-break on {measure}"
    return "is the baseline" if arm == standings.question.baseline else "comes first by name"


def _some(arms: list[str]) -> str:
    more = [count(len(arms) - _MOST_NAMED, "other")] if len(arms) > _MOST_NAMED else []
    return listed([*arms[:_MOST_NAMED], *more])
