"""Print a trial (`evh run --limit`): each item with every arm's answer and scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from evaluation_harness.cli.terminal import brief, print_json, print_table, say
from evaluation_harness.scoring.scorer import Explained, Grade, cell_of
from evaluation_harness.text.figures import number
from evaluation_harness.text.phrasing import count, evh_command, some_of
from evaluation_harness.views.items.item import ItemView, cell, item_view
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.views.privacy.text import Shown, Withheld, shown_or
from evaluation_harness.views.serial import to_json
from evaluation_harness.workflows.trial import Trial, Tried

_WIDTH = 200
_LEFT_OUT = ("no_reference", "not_applicable")


def print_trial(trial: Trial, tried: Mapping[str, Tried], guard: Guard, as_json: bool) -> None:
    items = list(_items(trial, tried, guard))
    if as_json:
        arms = [
            {
                "arm": arm,
                "run": one.run.run,
                "scores": {m: _counted(g) for m, g in one.grades.items()},
            }
            for arm, one in tried.items()
        ]
        listed = [to_json(item) | {"answers": to_json(answers)} for item, answers in items]
        facts = {"goal": trial.name, "dataset": trial.dataset.dataset, "n_items": len(trial.items)}
        print_json({"trial": True, **facts, "arms": arms, "items": listed})
        return
    pass_fail = trial.pass_fail_measures(tried)
    for item, answers in items:
        _print_item(item, answers, pass_fail)
    if n_hidden := len(trial.items) - len(items):
        say(f"{count(n_hidden, 'item')} of the trial cannot be shown here.\n")
    names = list(trial.scoring.measures)
    rows = [
        [arm, *(_total(trial, n, one.grades[n], n in pass_fail) for n in names)]
        for arm, one in tried.items()
    ]
    print_table(["Arm", *names], rows, right=names)
    if trial.not_runnable:
        say(f"Not tried, since they cannot be called: {some_of(trial.not_runnable)}.")
    flags = (word for arm in trial.options.arms for word in ("--arm", arm))
    say(
        f"A trial on {len(trial.items):,} of {count(trial.dataset.n_items, 'item')}, which decides "
        f"nothing. {evh_command('run', '--goal', trial.name, *flags)} reuses its calls."
    )


def _items(
    trial: Trial, tried: Mapping[str, Tried], guard: Guard
) -> Iterator[tuple[ItemView, list[dict[str, Any]]]]:
    """Yield the trial's items that the guard allows to be shown, each with its answers."""
    name = trial.dataset.dataset
    items, outputs = guard.items(name), {arm: guard.outputs(one.run) for arm, one in tried.items()}
    against = {
        arm: {
            name: guard.against_reasons(measure, one.run) for name, measure in one.measures.items()
        }
        for arm, one in tried.items()
    }
    rows = {item: row for row, item in enumerate(items.ids.value)}
    for turn, item in enumerate(trial.items):
        if item not in rows or guard.scores_tell_text(trial.goal, name):
            continue
        answers = []
        for arm, one in tried.items():
            step, given = one.run.replicates, outputs[arm]
            for replicate in range(step):
                place, at = rows[item] * step + replicate, turn * step + replicate
                grades = {measure: own[at] for measure, own in one.grades.items()}
                reasons = {
                    m: g.rationale if against[arm][m] is None else against[arm][m]
                    for m, g in grades.items()
                    if isinstance(g, Explained) and g.rationale
                }
                is_absent = one.rows[at]["status"] == "ABSENT"
                answers.append(
                    {
                        "arm": arm,
                        "replicate": replicate,
                        "output": cell(given.outputs, place, "raw_outputs"),
                        "error": "not called" if is_absent else given.failures.get(place),
                        "scores": {measure: cell_of(grade) for measure, grade in grades.items()},
                        "rationales": guard.text("judge_rationales", reasons.copy, name),
                    }
                )
        yield item_view(items, rows[item]), answers


def _print_item(item: ItemView, answers: list[dict[str, Any]], pass_fail: set[str]) -> None:
    say(f"{brief(item.item)}  {brief(item.input, _WIDTH)}")
    width = max(len(name) for name in ["expected", *(one["arm"] for one in answers)])
    if item.label != Shown(None) and not isinstance(item.label, Withheld):
        say(f"  {'expected':{width}}  {brief(item.label, _WIDTH)}")
    for one in answers:
        scores = ", ".join(
            f"{name} {_score(cell, name in pass_fail)}" for name, cell in one["scores"].items()
        )
        text = (
            f"(failed: {one['error']})"
            if one["error"]
            else f"{brief(one['output'], _WIDTH)}  [{scores}]"
        )
        say(f"  {one['arm']:{width}}  {text.removesuffix('  []')}")
        reasons: dict[str, str | Withheld] = shown_or(one["rationales"], {})
        for name, reason in reasons.items():
            said = brief(Shown(reason) if isinstance(reason, str) else reason, _WIDTH)
            say(f"  {'':{width}}    {name}: {said}")
    say()


def _score(score: float | str, is_pass_fail: bool) -> str:
    if isinstance(score, str):
        return score.replace("_", " ")
    return ("pass" if score else "FAIL") if is_pass_fail else number(score)


def _counted(grades: list[Grade]) -> dict[str, Any]:
    cells = [one for one in map(cell_of, grades) if one not in _LEFT_OUT]
    scores = [one for one in cells if isinstance(one, float)]
    mean = fmean(scores) if scores else None
    return {"mean": mean, "n_scored": len(scores), "n_unscored": len(cells) - len(scores)}


def _total(trial: Trial, measure: str, grades: list[Grade], is_pass_fail: bool) -> str:
    if trial.goal.measures[measure].statistic in ("auc", "macro_f1"):
        return "needs a whole run"
    mean, n_scored, n_unscored = _counted(grades).values()
    if is_pass_fail:
        said = f"{round((mean or 0) * n_scored):,} of {n_scored + n_unscored:,}"
    else:
        said = f"mean {number(mean)}"
    return said + f" ({n_unscored:,} unscored)" * bool(n_unscored)
