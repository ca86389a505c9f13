"""Keep each promptfoo prompt on the same arm when a later log drops, adds or moves prompts."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from evaluation_harness.logs.existing import ExistingDataset
from evaluation_harness.logs.task_log import TaskLog, quoted

_ARM = re.compile(r"(.*)/prompt-(\d+)")

Prompts = Mapping[int, str | None]
"""The prompt's hash for each of one provider's arms, by arm number. None means unknown."""


def follow_prompts(logs: Sequence[TaskLog], existing: ExistingDataset) -> None:
    """Rename each log's arm to the one that its provider and prompt have on the dataset."""
    providers: dict[tuple[str, str], dict[int, TaskLog]] = defaultdict(dict)
    for log in logs:
        if log.tool == "promptfoo" and (parts := _ARM.fullmatch(log.arm)):
            providers[log.file, parts[1]][int(parts[2])] = log
    known: dict[str, dict[int, str | None]] = defaultdict(dict)
    for run in existing.runs if providers else ():
        if run.imported and run.imported.tool == "promptfoo" and (parts := _ARM.fullmatch(run.arm)):
            known[parts[1]][int(parts[2])] = run.imported.prompt
    anywhere = {number: prompt for own in known.values() for number, prompt in own.items()}
    for (_, provider), by_place in providers.items():
        before = known.get(provider, {})
        numbers = _numbers(
            {place: log.prompt for place, log in by_place.items()}, before or anywhere
        )
        absent = [f"{provider}/prompt-{n}" for n in sorted(before.keys() - set(numbers.values()))]
        for place, log in by_place.items():
            number = numbers[place]
            log.arm = f"{provider}/prompt-{number}"
            if number != place:
                log.warn(f"its prompt {place} is `{log.arm}`, to match the dataset's arms.")
            elif absent and number in before and before[number] != log.prompt:
                log.warn(
                    f"these results replace those of `{log.arm}` by their place alone, and it has "
                    f"none for {quoted(absent)}. If a prompt was removed, they may be of another "
                    "arm: run and import all the prompts together."
                )


def _numbers(prompts: Prompts, before: Prompts) -> dict[int, int]:
    """Map each prompt's position in a log to its arm's number.

    A known prompt keeps its number. An unknown one is taken as an edit of the prompt that had its
    position, unless that prompt moved.
    """
    numbers = {place: place for place, one in prompts.items() if one and before.get(place) == one}
    for place, prompt in prompts.items():
        for number in before:
            if prompt and before[number] == prompt and number not in numbers.values():
                numbers.setdefault(place, number)
    unknown = sorted(prompts.keys() - numbers.keys())
    numbers |= {place: place for place in unknown if place not in numbers.values()}
    unused = (n for n in itertools.count() if n not in before and n not in numbers.values())
    numbers |= {place: next(unused) for place in unknown if place not in numbers}
    return numbers
