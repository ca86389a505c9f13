"""The sentences of "Where it fails", which the terminal and the goal's page share."""

from __future__ import annotations

from collections.abc import Sequence

from evaluation_harness.text.graphemes import shortened
from evaluation_harness.text.phrasing import count, evh_command, some_of
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.mistakes import Mistakes
from evaluation_harness.views.goals.weak_slices import WeakSlice


def foremost_slices(weak: Sequence[WeakSlice]) -> list[WeakSlice]:
    """Order weak slices for display, with the worst loss to the baseline first or second.

    That loss matters because shipping the arm would cause it.
    """
    behind = [one for one in weak if one.behind_baseline]
    worst = min(
        behind,
        key=lambda one: (one.is_thin, -one.behind_baseline.gap if one.behind_baseline else 0),
        default=None,
    )
    return list({id(one): one for one in [*weak[:1], worst, *weak] if one}.values())


def on_slices(view: GoalView) -> str:
    """Say on how many slices the recommended arm trails, or how to get slices if there are none."""
    n_slices = sum(len(field.slices) for field in view.slice_map)
    if not n_slices:
        return no_slices(view)
    n_behind = sum(bool(one.behind_best) for one in view.weak_slices)
    n_regressed = sum(bool(one.behind_baseline) for one in view.weak_slices)
    n_unscored = sum(one.lacks_scores for one in view.weak_slices)
    every, n_others, said = count(n_slices, "slice"), n_slices - n_unscored, []
    if n_unscored:
        said.append(f"It lacks scores on {n_unscored:,} of {every}, and may be behind there.")
        every = count(n_others, "other slice")
    if n_behind:
        said.append(f"Another arm is ahead of it on {n_behind:,} of {every}.")
    elif n_others:
        said.append(f"No remaining arm is ahead of it on any of {every}.")
    chosen = next(a for a in view.arms if view.recommendation and a.arm == view.recommendation.arm)
    if n_regressed:
        said.append(f"The baseline is ahead of it on {n_regressed:,}.")
    elif chosen.against_baseline and n_others:
        said.append(f"The baseline is ahead of it on none{' of those' * bool(n_unscored)}.")
    if any(not (one.gap or one.lacks_scores) for one in view.weak_slices):
        said.append("Slices below its own overall figure are listed too.")
    return " ".join(said)


def not_on_slices(view: GoalView) -> str:
    """Say which arms the slices leave out, if any."""
    mapped = set(view.slice_map[0].arms)
    absent = [arm for arm in view.arms if arm.arm not in mapped]
    stopped = [arm.arm for arm in absent if arm.stopped_after]
    others = [arm.arm for arm in absent if not arm.stopped_after]
    finish = evh_command("run", "--goal", view.goal)
    sentences = {
        f"Left out, since a race stopped them after too few items: {some_of(stopped)}. Such an arm "
        f"may still be the best on a slice; {finish} finishes them.": stopped,
        f"Left out, for want of a whole run with scores: {some_of(others)}.": others,
    }
    return " ".join(said for said, arms in sentences.items() if arms)


def no_slices(view: GoalView) -> str:
    reasons = some_of([f"{one.field} {one.in_words}" for one in view.unsliced])
    return f"There are no slices{f', since {reasons}' * bool(reasons)}. {_way_to_slices(view)}"


def _way_to_slices(view: GoalView) -> str:
    """Say how to get slices, preferring a field already marked public, which its owner wants."""
    typed = (
        "make the dataset again, under a new id, with `--fieldset FS`, where `data/fields/FS.yaml` "
        "gives the field `{type: choice, values: [...], public: true}`"
    )
    remedies = {(one.why, one.remedy) for one in view.unsliced}
    if ("withheld", "egress") in remedies:
        return (
            f"A public field of text counts as input. To publish it alone, {typed}. Or list "
            "`raw_inputs` under `egress` in `data/project.yaml`, which publishes inputs and labels."
        )
    if ("withheld", "field_set") in remedies:
        return f"A dataset with hidden items publishes no field of text. To slice by one, {typed}."
    if any(one.remedy == "public_field" for one in view.unsliced):
        fields = [one.field for one in view.unsliced if one.remedy == "public_field"]
        command = evh_command("dataset-edit", view.dataset, "--public-field", fields[0])
        return f"{command} publishes {'that field' if len(view.unsliced) == 1 else 'one'}."
    return (
        "They come from a field of the items, such as a language or a channel. `--public-field` "
        f"is enough only where inputs are published and no item is hidden. Otherwise, {typed}."
    )


def on_confusions(view: GoalView, found: Mistakes) -> str:
    """Say how many kinds of wrong answer there are, or what is needed to count them."""
    if not found.has_classes:
        return (
            "Confusions (expected one answer, gave another) need outputs that choose among a fixed "
            "set of labels, and a measure such as `exact_match`."
        ) + " `evh label-import` adds labels." * (view.reference is None)
    said = "It confuses no label with another."
    if found.rows:
        said = f"It gives a wrong answer in {count(len(found.rows), 'way')}, the commonest first."
    if found.member is not None:
        said += f" The answer is read from “{shortened(found.member, 40)}” in each output."
    if found.n_hidden:
        said += f" That leaves out {count(found.n_hidden, 'hidden item')}."
    return said
