"""The sentences about a history: what changed, what has no figure, and what is left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from evaluation_harness.text.phrasing import count, evh_command, grouped, listed, some_of
from evaluation_harness.views.history.shapes import History, HistoryRun, Unscored, UnscoredCode
from evaluation_harness.views.privacy.config_diff import RunConfig
from evaluation_harness.views.privacy.text import Shown

_WHY: dict[UnscoredCode, str] = {
    "not_scored": "no stored scores under today's measure and labels",
    "not_graded": "no grades under today's rubric and labels",
    "no_values": "no item with a score",
    "awaits_grades": "outputs in the sample that people have not graded",
}


def change_of(config: RunConfig, *, is_retry: bool) -> Shown[str]:
    """Say in one line what differs from the previous run."""
    diff = config.since_previous
    if is_retry:
        return Shown("It completes an earlier attempt.")
    if diff is None:
        return Shown("No earlier run.")
    changes = diff.changes
    names = [one.summary for one in changes.value] if isinstance(changes, Shown) else []
    return Shown(some_of(names or diff.changed.value) or diff.note)


def unscored(code: UnscoredCode, goal: str, arm: str, run: str) -> Unscored:
    return Unscored(code, f"It has {_WHY[code]}.{_cure(code, goal, f'{arm}@{run}')}")


def unscored_notes(goal: str, runs: Sequence[HistoryRun], measures: Iterable[str]) -> list[str]:
    """Return a sentence for each reason that some of these runs lack a figure on a measure."""
    lacks = (
        (name, (code, tuple(f"{run.arm}@{run.run}" for run in own)))
        for name in measures
        for code in _WHY
        if (own := [r for r in runs if name in r.unscored and r.unscored[name].code == code])
    )
    return [
        f"{count(len(pins), 'run has', 'runs have')} no figure for {listed(names)}: "
        f"{_WHY[code]}.{_cure(code, goal, 'ARM@RUN' if pins[1:] else pins[0])}"
        for (code, pins), names in grouped(lacks).items()
    ]


def stale_notes(history: History) -> list[str]:
    """Say which arms were edited after their latest run, so that the run is out of date."""
    latest = [runs[-1] for runs in history.by_arm().values() if runs]
    cut_short = {one.arm for one in history.left_out if one.reason == "not_whole"}
    stale = grouped((run.arm, (run.arm in cut_short, run.stale)) for run in latest if run.stale)
    return [
        f"The latest {'whole ' * has_others}run of {some_of(arms)} is stale: {why}."
        for (has_others, why), arms in stale.items()
    ]


def left_out_notes(history: History) -> list[str]:
    """Say how many of the arms' runs are not in the history, and where they are."""
    elsewhere: Counter[str] = Counter()
    for one in (one for one in history.left_out if one.reason != "not_whole"):
        earlier = "an earlier form of " * (one.reason == "changed_dataset")
        elsewhere[earlier + one.dataset] += one.n_runs
    places = listed(f"{n:,} on {place}" for place, n in elsewhere.items())
    n_partial = sum(one.n_runs for one in history.left_out if one.reason == "not_whole")
    notes = {
        f"Left out: {count(elsewhere.total(), 'run')} on other items ({places}).": elsewhere,
        f"Left out: {count(n_partial, 'run')} that did not reach every item.": n_partial,
    }
    return [note for note, applies in notes.items() if applies]


def _cure(code: UnscoredCode, goal: str, pinned: str) -> str:
    rescore = ("rescore", "--goal", goal)
    return {
        "not_scored": f" Run {evh_command(*rescore, '--all-runs')}.",
        "not_graded": f" To pay the judge for them, run {evh_command(*rescore, '--arm', pinned)}.",
        "no_values": "",
        "awaits_grades": "",
    }[code]
