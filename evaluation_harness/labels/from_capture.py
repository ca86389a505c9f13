"""Labels items by applying rules to the outcomes of their captured records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from pydantic import JsonValue

from evaluation_harness.captures.records import Captured, read_chain
from evaluation_harness.datasets.items import may_be_input
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.rules import Outcome, Rule, Rules, is_recorded, number_in
from evaluation_harness.labels.sets import Labelled, write_label_set
from evaluation_harness.store.conditions import has_value, loosely, value_text
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest_file
from evaluation_harness.store.labels import FromOutcomes, Provenance
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow
from evaluation_harness.store.yamlfile import read_yaml
from evaluation_harness.tables.marks import DecimalMarks
from evaluation_harness.text.phrasing import count
from evaluation_harness.text.spelling import suggest


def label_by_rules(
    project: Project, dataset: Dataset, capture: str, path: Path, name: str
) -> tuple[Labelled, str]:
    """Write a label set from the rules file at `path`.

    Returns the set, and lines that say how many items each rule matched.
    """
    rules = read_yaml(path, Rules, str(path))
    entries = read_entries(project, dataset)
    records = read_chain(project, capture, {entry["item"] for entry in entries})
    if not records:
        raise EvhError(
            f"the capture `{capture}` has a record for none of the items of `{dataset.dataset}`",
            "Records are found by the item's id. Name the capture that the dataset came from, "
            "or a fresh one of the same query.",
        )
    outcomes = _with_settled_numbers(rules, records)
    taken: Counter[int | None] = Counter()
    rows: list[LabelRow] = []
    for entry in entries:
        found = records.get(entry["item"])
        place = rules.first_match(outcomes[entry["item"]], _age(found)) if found else None
        taken[place] += 1
        if place is not None and (labels := rules.rules[place].label):
            rows.append({"item": entry["item"], "sha256": entry["sha256"], "labels": [*labels]})
    tally = "\n".join(_tally(rules, taken))
    warnings = [
        *_doubts_on_records(entries, records),
        *_doubts_on_rules(rules, records, list(outcomes.values())),
    ]
    if not rows:
        remedy = "\n".join([tally, *warnings, "Change the rules, or capture again later."])
        raise EvhError("these rules label no item", remedy, file=str(path))
    from_outcomes = FromOutcomes(
        capture=capture,
        mapping=_stored_name(project, path),
        mapping_sha256=digest_file(path),
        matched=len(rows),
        skipped=len(entries) - len(rows) - taken[None],
        unmatched=taken[None],
    )
    caveat = f"OUTCOME: what production recorded afterwards, as of {_as_of(records)}; "
    provenance = Provenance(
        set=name, source="rule", by=from_outcomes.mapping, caveat=caveat + "not a person's label."
    )
    labelled = write_label_set(
        project, dataset.dataset, provenance, rows, from_outcomes=from_outcomes, warnings=warnings
    )
    return labelled, tally


def _with_settled_numbers(rules: Rules, records: Mapping[str, Captured]) -> dict[str, Outcome]:
    """Return each outcome, with the numbers that ranges test read by the right decimal mark.

    One mark is decided for the whole capture.
    """
    outcomes = {item: dict(found.record.outcome) for item, found in records.items()}
    names = {name for rule in rules.rules for name in rule.range}
    marks = DecimalMarks(rules.decimal_mark)
    doubtful = [(o, name) for o in outcomes.values() for name in names if marks.see(o.get(name))]
    if doubtful:
        marks.see_other_columns(one.record.fields | one.record.outcome for one in records.values())
    for outcome, name in doubtful:
        try:
            outcome[name] = marks.settled(outcome[name])
        except ValueError:
            raise EvhError(
                f"a number in the outcome's `{name}` has a mark that may be thousands or decimals",
                "Add `decimal_mark: '.'` or `decimal_mark: ','` at the top of the rules.",
                detail=value_text(outcome[name])[:200],
            ) from None
    return dict(outcomes)


def _age(found: Captured) -> timedelta | None:
    """Return a record's age when it was captured, so that labels do not depend on today's date."""
    created_at = found.record.created_at
    return found.capture.captured_at - created_at if created_at else None


def _as_of(records: Mapping[str, Captured]) -> str:
    """Return the date, or the range of dates, on which the outcomes were captured.

    There can be several, since a continued capture leaves older records' outcomes as first read.
    """
    days = sorted({found.capture.captured_at.date().isoformat() for found in records.values()})
    return days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"


def _stored_name(project: Project, path: Path) -> str:
    inside = path.resolve().is_relative_to(project.root)
    return project.relative(path.resolve()) if inside else path.name


def _tally(rules: Rules, taken: Counter[int | None]) -> Iterator[str]:
    for place, rule in enumerate(rules.rules):
        verb = "skipped" if rule.skip else "labelled"
        yield f"  Rule {place + 1} {verb} {count(taken[place], 'item')}."
    yield f"  Unmatched: {count(taken[None], 'item')}."


def _doubts_on_records(entries: Sequence[Entry], records: Mapping[str, Captured]) -> Iterator[str]:
    if n_absent := len(entries) - len(records):
        yield f"The capture has no record for {count(n_absent, 'item')}, left unlabelled."
    if n_other := sum(
        e["item"] in records and not may_be_input(records[e["item"]].record.body, e["sha256"])
        for e in entries
    ):
        yield (
            f"For {count(n_other, 'item')} the record's body differs from the item's input: "
            "it was edited or scrubbed, or the id now means something else."
        )


def _doubts_on_rules(
    rules: Rules, records: Mapping[str, Captured], outcomes: Sequence[Outcome]
) -> Iterator[str]:
    """Yield a warning for each condition that seems to fail by mistake."""
    known = {name for outcome in outcomes for name in outcome}
    for name in dict.fromkeys(name for rule in rules.rules for name in rule.fields):
        if name not in known:
            yield f"No outcome has the field `{name}`. {suggest(name, known)}".rstrip()
    for name in dict.fromkeys(name for rule in rules.rules for name in rule.range):
        held = (outcome.get(name) for outcome in outcomes)
        if number := sum(is_recorded(value) and number_in(value) is None for value in held):
            yield f"`{name}` is no number in {count(number, 'outcome')}, so no range holds there."
    yield from _doubts_on_spelling(rules.rules, outcomes)
    undated = sum(found.record.created_at is None for found in records.values())
    if undated and any(rule.min_age_days is not None for rule in rules.rules):
        yield f"`min_age_days` cannot hold for {count(undated, 'record')} with no `created_at`."


def _doubts_on_spelling(rules: Sequence[Rule], outcomes: Sequence[Outcome]) -> Iterator[str]:
    named: dict[str, list[JsonValue]] = {}
    for rule in rules:
        for name, values in [*rule.when.items(), *rule.unless.items()]:
            named.setdefault(name, []).extend(values)
    for name, wanted in named.items():
        near = {_gist(value_text(value)) for value in wanted}
        held = Counter(v.strip() for outcome in outcomes if isinstance(v := outcome.get(name), str))
        if number := sum(
            times
            for text, times in held.items()
            if _gist(text) in near and not any(has_value(text, value) for value in wanted)
        ):
            yield (
                f"In {count(number, 'outcome')}, `{name}` differs from a rule's value only by "
                "letter case, spacing or the way a number is written, and so does not match. "
                "List each spelling in the rule."
            )


def _gist(text: str) -> str | float:
    return loosely(text) if (number := number_in(text)) is None else number
