"""The sentences about the arms that a race stopped."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from evaluation_harness.decisions.verdict import RuledOut
from evaluation_harness.text.phrasing import count, evh_command, some_of
from evaluation_harness.views.goals.shapes import GoalRecord


def why_beaten(record: GoalRecord, out: RuledOut) -> str:
    stop, measure = out.stop, record.measures[record.primary]
    assert stop is not None
    behind = measure.say_gap(stop.behind)
    said = (
        f"The race stopped it after {count(stop.n_items, 'item')}. On those it is {behind} behind "
        f"{stop.rival}: too far to win. Its figures are on those items only."
    )
    if out.n_failed:
        said += f" It failed on {count(out.n_failed, 'call')}, and each counts as worst."
    return said


def why_lapsed(record: GoalRecord, arm: str, out: RuledOut) -> str:
    """Explain why a race's stop of an arm has ceased to hold, and what to do.

    Arms with the same cause must get the same words, so the text has no count that is specific to
    the arm.
    """
    cure = out.board_arm.cure(record.goal)
    if arm != record.baseline and any(one.is_paused for one in out.beside):
        return f"A race stopped the run, and is paused. A stop counts once a rival finishes. {cure}"
    why = (
        "the baseline is needed whole"
        if arm == record.baseline
        else "no arm that is still in is shown to be far enough ahead"
    )
    return f"A race stopped the run, and that stop no longer holds: {why}. {cure}"


def why_paused(record: GoalRecord, out: RuledOut) -> str:
    cure = out.board_arm.cure(record.goal)
    return f"The race is paused, and any figures are on the items reached so far. {cure}"


def why_unranked_beside(record: GoalRecord, n_items: int) -> str:
    """Explain a stopped arm on a board that does not decide, where no race would resume it."""
    return (
        f"A race stopped it after {count(n_items, 'item')}, and its figures are on those only. "
        f"{evh_command('run', '--goal', record.goal)} finishes it."
    )


def what_the_race_did(out: Mapping[str, RuledOut]) -> Iterator[str]:
    if stops := {arm: one.stop for arm, one in out.items() if one.stop}:
        least, most = (end(one.n_items for one in stops.values()) for end in (min, max))
        items = f"{least:,} to " * (least < most) + count(most, "item")
        arms = next(iter(stops)) if len(stops) == 1 else count(len(stops), "arm")
        yield f"A race stopped {arms} after {items}, once shown to be too far behind to win."


def stopped_by_failures(record: GoalRecord, out: Mapping[str, RuledOut]) -> tuple[list[str], str]:
    """Return the arms that a race stopped because of failed calls, and a warning about them.

    An outage can stop an arm that would otherwise lead.
    """
    arms = [arm for arm, one in out.items() if one.stop and one.stop.rests_on_failures]
    inspect = evh_command("inspect", "--goal", record.goal, "--failed")
    race = evh_command("run", "--goal", record.goal, "--race")
    return arms, (
        f"The race stopped {some_of(arms)} because of failed calls, which count as worst. "
        f"{inspect} lists the failures, and {race} tries them again."
    )
