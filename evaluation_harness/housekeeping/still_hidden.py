"""Keep hidden text hidden through a removal, and delete a hidden dataset's text along with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from evaluation_harness.errors import EvhError
from evaluation_harness.housekeeping.dependents import Dependents
from evaluation_harness.housekeeping.holdings import Holdings
from evaluation_harness.scoring.pairs import reasons_in
from evaluation_harness.scoring.replies import read_reply
from evaluation_harness.store.changes import Change
from evaluation_harness.store.content import is_materialized, read_score_notes
from evaluation_harness.store.project import Project
from evaluation_harness.store.runs import Run
from evaluation_harness.store.scores import list_scores
from evaluation_harness.store.traces import trace_file
from evaluation_harness.store.verdicts import list_verdict_files, read_verdicts, without_requests
from evaluation_harness.text.phrasing import count, evh_command, listed
from evaluation_harness.views.privacy.hiding import Hiding
from evaluation_harness.views.privacy.tracing import Going, Tracing


def keep_hidden(held: Holdings, dependents: Dependents, change: Change) -> Iterator[str]:
    """Add to the change a trace of hashes that keeps text hidden, and yield notes on it."""
    project, names = held.project, dependents.names
    gold_of = {one.dataset for one in dependents.going if one.name == f"gold/{one.dataset}"}
    tracing = Tracing(project, Going(names("dataset"), names("capture"), names("run"), gold_of))
    if not tracing.hiding.hides_anything:
        return
    for name in tracing.hidden_going:
        if not is_materialized(project, held.datasets[name]):
            raise EvhError(
                f"the inputs of the hidden dataset `{name}` are not here, and without them evh "
                "could not go on finding its text elsewhere",
                f"Run {evh_command('dataset-materialize', '--dataset-id', name)} first.",
            )
    if trace := tracing.trace(*_written_for_hidden_items(held, dependents, tracing.hiding)):
        path = trace_file(project, trace)
        change.write(path, trace.to_bytes())
        yield f"What is hidden stays so, by hashes in {project.relative(path)}. Commit that file."
    if tracing.hidden_going:
        yield from _drop_replies(held, dependents, tracing, change)
        yield from _other_holders(held, dependents, tracing.hiding)


def _written_for_hidden_items(
    held: Holdings, dependents: Dependents, hiding: Hiding
) -> tuple[set[str], set[str]]:
    """Return the staying arms and goals that lose their link to a dataset with hidden items."""
    datasets, runs = dependents.names("dataset"), dependents.names("run")
    tied = [run for run in held.runs if hiding.holds_hidden(run.dataset)]
    arms, goals = {run.arm for run in tied}, set()
    for name, goal in held.goals.items():
        if any(hiding.holds_hidden(one) for one in datasets.intersection(goal.datasets)):
            arms.update(held.roster.split(arm)[0] for arm in held.roster.arms_in(goal))
            goals.add(name)
    arms -= {run.arm for run in tied if run.run not in runs}
    return arms & dependents.roster.known, goals - dependents.names("goal")


def _drop_replies(
    held: Holdings, dependents: Dependents, tracing: Tracing, change: Change
) -> Iterator[str]:
    """Delete the judges' replies about the hidden items that are being removed.

    Replies are stored apart from runs, and often repeat the text that they judged.
    """
    project, ids = held.project, dependents.names("run")
    files = {path: read_verdicts(project, path) for path in list_verdict_files(project)}
    if not files:
        return
    needed = _rationales(project, (run for run in held.runs if run.run not in ids))
    theirs = _rationales(project, (r for r in held.runs if r.dataset in tracing.hidden_going))
    kept, dropped = set(), set()
    for verdict in (one for verdicts in files.values() for one in verdicts):
        rationale = read_reply(verdict.reply, None).rationale
        is_quoting = tracing.quotes_what_goes(verdict.reply)
        # Many items can get one short reason, so that alone does not show whose a reply is.
        if rationale in needed and (not is_quoting or tracing.quotes_what_goes(rationale)):
            kept.add(verdict.request)
        elif rationale in theirs or is_quoting:
            dropped.add(verdict.request)
    dropped -= kept
    for path, verdicts in files.items():
        if any(verdict.request in dropped for verdict in verdicts):
            change.remove(path)
            if rest := without_requests(project, path, dropped):
                change.write(*rest)
    if dropped:
        replies = count(len(dropped), "stored reply", "stored replies")
        yield f"The hidden items take with them {replies} of judges, in data/judges/verdicts/."


def _rationales(project: Project, runs: Iterable[Run]) -> set[str]:
    return {
        reason
        for run in runs
        for scores in list_scores(project, run)
        for note in read_score_notes(project, run, scores)
        if "rationale" in note
        for reason in reasons_in(note["rationale"])
    }


def _other_holders(held: Holdings, dependents: Dependents, hiding: Hiding) -> Iterator[str]:
    captures = sorted(hiding.hidden_captures() - dependents.names("capture"))
    datasets = [name for name in held.datasets if name not in dependents.names("dataset")]
    holders = [f"the capture `{name}`" for name in captures]
    holders += [f"the dataset `{name}`" for name in datasets if hiding.holds_hidden(name)]
    if holders:
        yield f"Hidden text is still stored, and still withheld, in {listed(holders)}."
    yield "Your own source files and git's history keep whatever they hold of it."
