"""The `reference-promote` command, which makes a reference from label sets."""

from __future__ import annotations

from collections import Counter
from contextlib import nullcontext
from typing import get_args

import click

from evaluation_harness.cli.context import open_project, writing
from evaluation_harness.cli.dataset_options import TEXT
from evaluation_harness.cli.goal_hints import goals_on, next_step
from evaluation_harness.cli.label_reports import (
    MOST_QUOTED,
    report_conflicts,
    sets_named,
    warn_of_slips,
)
from evaluation_harness.cli.labels import not_blank
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.inheritance import unreached_by
from evaluation_harness.labels.references import (
    Promotion,
    labels_flags,
    plan_promotion,
    write_revision,
)
from evaluation_harness.store.datasets import Dataset, descendants, read_dataset
from evaluation_harness.store.labels import PromotionRule, Reference
from evaluation_harness.store.project import Project
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.compare_labels import repeated_voters


def _for_the_record(context: click.Context, flag: click.Parameter, text: str | None) -> str:
    if text is not None:
        return not_blank(context, flag, text)
    if not context.params["dry_run"]:
        raise click.MissingParameter(ctx=context, param=flag)
    return ""


@click.command()
@click.option("--dataset-id", metavar="D", required=True, help="The dataset.")
@click.option(
    "--labels",
    metavar="S",
    multiple=True,
    required=True,
    help="A label set to promote. Repeatable. Where sets conflict, --rule decides.",
)
@click.argument("more", nargs=-1, metavar="")
@click.option(
    "--tier",
    type=click.Choice(["gold", "silver"], case_sensitive=False),
    required=True,
    help="Goals are decided on gold. Silver is shown beside it, and never affects a "
    "recommendation.",
)
@click.option(
    "--rule",
    type=click.Choice(get_args(PromotionRule), case_sensitive=False),
    default="first",
    show_default=True,
    help="How to settle conflicts: take the first set's label, the label with more than "
    "half of the votes, or only a unanimous label.",
)
@click.option(
    "--name", metavar="N", help="The name of a silver reference.  [default: the first set's name]"
)
@click.option(
    "--by",
    type=TEXT,
    metavar="NAME",
    callback=_for_the_record,
    help="Who decided on this promotion.  [required, unless --dry-run]",
)
@click.option(
    "--reason",
    type=TEXT,
    callback=_for_the_record,
    help="Why the sets are promoted.  [required, unless --dry-run]",
)
@click.option(
    "--dry-run",
    is_flag=True,
    is_eager=True,
    help="Show every conflict and what would change, and write nothing.",
)
def reference_promote(
    dataset_id: str,
    labels: tuple[str, ...],
    more: tuple[str, ...],
    tier: str,
    rule: PromotionRule,
    name: str | None,
    by: str,
    reason: str,
    dry_run: bool,
) -> None:
    """Promote label sets to a reference, the labels that outputs are scored against.

    Each promotion makes a new revision of the reference, and the latest revision is used.
    """
    sets = sets_named(labels, more)
    if tier == "gold" and name not in (None, dataset_id):
        raise click.UsageError("Gold has its dataset's name: --name is for --tier silver.")
    silver = (name or sets[0]) if tier == "silver" else None
    with nullcontext(open_project()) if dry_run else writing() as project:
        dataset = read_dataset(project, dataset_id)
        promotion = plan_promotion(
            project, dataset, sets, rule, silver=silver, by=by, reason=reason
        )
        merged = promotion.merged
        report_conflicts(merged, None if dry_run else MOST_QUOTED)
        for warning in repeated_voters(project, dataset, sets) if rule != "first" else ():
            warn(f"Warning: {warning}")
        if not merged.rows:
            raise EvhError(
                f"--rule {rule} leaves no item with a label, so nothing was promoted",
                f"Settle the conflicts first: {_settling_command(promotion.reference)}",
            )
        if promotion.is_new and not dry_run:
            write_revision(project, promotion.reference, merged)
        _report(dataset, promotion, dry_run)
        if dry_run:
            say("Nothing was written. To promote, repeat the command without --dry-run.")
        else:
            _report_on_family(project, dataset, promotion.reference)


def _settling_command(reference: Reference) -> str:
    sets = labels_flags(one.set for one in reference.sets)
    return f"evh label-agreement --dataset-id {reference.dataset} {sets} --out conflicts.html"


def _report(dataset: Dataset, promotion: Promotion, dry_run: bool) -> None:
    reference, merged = promotion.reference, promotion.merged
    made, labels = ("Would make", "would label") if dry_run else ("Made", "labels")
    if not promotion.is_new:
        made, labels = "Nothing to do: this already is", "labels"
    say(
        f"{made} revision {reference.revision} of {reference.id}. "
        f"It {labels} {reference.n_rows:,} of {count(dataset.n_items, 'item')}."
    )
    won = Counter(row["set"] for row in merged.rows)
    if merged.rule == "first":
        for one in reference.sets:
            say(f"  {won[one.set]:,} from `{one.set}` ({one.source}). {one.caveat}".rstrip())
    else:
        n_outvoted = len(merged.conflicts) - len(merged.unsettled)
        say(f"  {len(merged.rows) - merged.n_alone - n_outvoted:,} on which the sets agree.")
        if merged.rule == "majority":
            say(f"  {n_outvoted:,} by a majority.")
        say(f"  {merged.n_alone:,} from one set alone, which no other set checks.")
        for one in (one for one in reference.sets if one.caveat):
            say(f"  `{one.set}` ({one.source}): {one.caveat}")
    if replaced := promotion.replaced:
        say(
            f"Against revision {replaced.revision} on `{replaced.dataset}`: "
            f"{count(promotion.n_changed, 'label')} changed, {promotion.n_added:,} added, "
            f"{promotion.n_dropped:,} dropped."
        )
        if replaced.rule != merged.rule:
            say(f"The rule changes from `{replaced.rule}` to `{merged.rule}`.")
    if n := len(merged.unsettled):
        warn(
            f"Warning: --rule {merged.rule} leaves {count(n, 'item')} unlabelled, and so out of "
            f"the measures that need a label. To settle them: {_settling_command(reference)}"
        )
    if promotion.lost:
        _warn_of_loss(promotion)
    warn_of_slips(merged.rows)


def _report_on_family(project: Project, dataset: Dataset, reference: Reference) -> None:
    # The revision is written by now, so another dataset's damage must not fail the command.
    family = [dataset.dataset]
    try:
        family += [one.dataset for one in descendants(project, dataset)]
        for unreached in unreached_by(project, dataset, reference):
            warn(f"Warning: {unreached}")
    except EvhError as error:
        warn(f"Its versions and splits could not be checked: {error}")
    silver = f" --reference-id {reference.id}" if reference.silver else ""
    commands = [f"evh rescore --goal {goal}{silver}" for goal in goals_on(project, family)]
    say(next_step(commands, dataset.dataset))


def _warn_of_loss(promotion: Promotion) -> None:
    named = {one.set for one in promotion.reference.sets}
    to_add = [name for name in promotion.lost if name not in named]
    warn(
        f"Warning: this revision drops {count(promotion.lost.total(), 'item')} that the one it "
        f"replaces labelled, from {listed(f'`{name}`' for name in promotion.lost)}."
        + (f" To keep them, promote again and add: {labels_flags(to_add)}" if to_add else "")
    )
