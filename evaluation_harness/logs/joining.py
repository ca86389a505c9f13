"""Join several logs into one set of results.

This settles each item's id, each arm's name, and which score columns apply to which items.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evaluation_harness.datasets.items import Item
from evaluation_harness.errors import EvhError
from evaluation_harness.logs.collected import CollectedResults
from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.first_release import first_release_tool
from evaluation_harness.logs.inputs import difference
from evaluation_harness.logs.task_log import TaskLog
from evaluation_harness.store.hashing import digest


def join_logs(into: CollectedResults, logs: Sequence[TaskLog], existing: ExistingDataset) -> None:
    """Add the logs to `into`, prefixing item ids with their task where ids would clash."""
    _check_models(logs)
    clashing = _tools_whose_ids_clash(logs)
    measured: dict[str, set[str]] = defaultdict(set)
    for log in logs:
        _check_repeats(log, existing)
        in_dataset = (f"{log.task}:{item}" in existing.hashes for item in log.items)
        prefix = f"{log.task}:" if log.task and (log.tool in clashing or any(in_dataset)) else ""
        _add(into, log, prefix)
        for item, columns in log.measured.items():
            measured[prefix + item].update(columns)
    everywhere = {column for columns in measured.values() for column in columns}
    into.inapplicable = {item: rest for item, own in measured.items() if (rest := everywhere - own)}


def follow_former_names(logs: Sequence[TaskLog], existing: ExistingDataset) -> None:
    """Handle arms that the first release stored on this dataset under a different name.

    A gate may still refer to the old name. A promptfoo arm keeps its old name, which was only
    clumsy. An arm that was wrongly named after its folder takes the correct name, with a warning.
    """
    renamed = [log for log in logs if log.former_arm not in ("", log.arm)]
    old = {(first_release_tool(run), run.arm) for run in existing.runs} if renamed else set()
    keeping = {log.file for log in renamed if (log.tool, log.former_arm) in old}
    for log in (log for log in renamed if log.file in keeping):
        if log.tool == "promptfoo":
            log.warn(f"`{log.arm}` keeps its older name on this dataset, `{log.former_arm}`.")
            log.arm = log.former_arm
        else:
            log.warnings.append(
                f"These results are now the arm `{log.arm}`. The arm `{log.former_arm}`, named "
                "after their folder, stays as it was: change the goals and gates that name it, and "
                f"delete its folder in data/runs. To go on with that name, add `--as "
                f"{log.former_arm}`."
            )


def _add(into: CollectedResults, log: TaskLog, prefix: str) -> None:
    arm = into.arm(log.arm, log.tool, log.file)
    arm.prompt = log.prompt
    if log.status != "DECIDED":
        arm.status = log.status
    into.quotes |= {prefix + item: quote for item, quote in log.quotes.items()}
    into.graded |= log.graded
    into.lower_is_better |= log.lower_is_better
    for item in log.items.values():
        into.add_item(_in_task(item, log.task) if prefix else item)
    for item_id, replicate, answer in log.answers:
        into.add_answer(arm, prefix + item_id, replicate, answer)
    arm.planned |= {prefix + item: planned for item, planned in log.planned.items()}


def _in_task(item: Item, task: str) -> Item:
    own = {"metadata.task" if name == "task" else name: v for name, v in item.fields.items()}
    return replace(item, id=f"{task}:{item.id}", fields=own | {"task": task})


def _tools_whose_ids_clash(logs: Sequence[TaskLog]) -> set[str]:
    """Return the tools whose item ids need a task prefix, since their tasks number items alike.

    Inspect's tasks may instead be variants on one set of samples, which are then paired by id.
    """
    tasks = {log.task for log in logs if log.tool == "lm-eval" and log.task}
    clashing = {"lm-eval"} if len(tasks) > 1 else set()
    holders: dict[str, list[TaskLog]] = defaultdict(list)
    for log in (log for log in logs if log.tool == "inspect"):
        for item in log.items:
            if any(_clash(log, other, item) for other in holders[item]):
                return clashing | {"inspect"}
            holders[item].append(log)
    return clashing


def _clash(log: TaskLog, other: TaskLog, item: str) -> bool:
    if log.task == other.task:
        return False
    mine, theirs = log.items[item].input, other.items[item].input
    differ = None not in (mine, theirs) and mine != theirs
    return log.arm == other.arm or (differ and difference(theirs, mine, None) == "unrelated")


def _check_models(logs: Sequence[TaskLog]) -> None:
    """Refuse two models that would get the same arm name, such as paths that end alike."""
    first_of_arm: dict[str, TaskLog] = {}
    for log in logs:
        first = first_of_arm.setdefault(log.arm, log)
        if first.model.rstrip("/") != log.model.rstrip("/"):
            raise EvhError(
                f"this log and {first.file} are of two models that would both be `{log.arm}`",
                "Import each model on its own, with a name from --as.",
                file=log.file,
            )


def _check_repeats(log: TaskLog, existing: ExistingDataset) -> None:
    """Refuse a dataset that has an item for each repeat, as the first release made them."""
    if not log.repeats or existing.dataset is None or existing.dataset.made_from.kind != "import":
        return
    hashes = {item: None if given is None else digest(given) for item, given in log.repeats.items()}
    if hashes.items() <= existing.hashes.items() and len(existing.hashes) > len(log.items):
        raise EvhError(
            f"the dataset `{existing.name}` holds each repeat of these tests as an item of its "
            "own, which overstates the evidence",
            f"A dataset never changes. Import this file with `--dataset-id {existing.name}-2`, "
            "and write that as `dataset` in the goals.",
            file=log.file,
        )
