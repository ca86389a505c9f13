"""Labelling items by rules over the outcomes of their records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from evaluation_harness.captures.records import Captured, read_chain
from evaluation_harness.errors import EvhError
from evaluation_harness.labels.rules import Outcome, Rule, Rules, is_recorded, number_in
from evaluation_harness.labels.sets import Labelled, write_label_set
from evaluation_harness.phrasing import count
from evaluation_harness.spelling import suggest
from evaluation_harness.store.content import read_entries
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.hashing import digest, digest_file
from evaluation_harness.store.labels import FromOutcomes, Provenance
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import Entry, LabelRow
from evaluation_harness.store.yamlfile import read_yaml


def label_by_rules(
    project: Project, dataset: Dataset, capture: str, path: Path, name: str
) -> tuple[Labelled, str]:
    """The label set, and lines that say how many items each rule took."""
    rules = read_yaml(path, Rules, str(path))
    entries = read_entries(project, dataset)
    records = read_chain(project, capture, {entry["item"] for entry in entries})
    if not records:
        raise EvhError(
            f"the capture `{capture}` has a record for none of the items of `{dataset.dataset}`",
            "Records are found by the item's id. Name the capture that the dataset came from, "
            "or a fresh one of the same query.",
        )
    taken: Counter[int | None] = Counter()
    rows: list[LabelRow] = []
    for entry in entries:
        found = records.get(entry["item"])
        place = rules.first_match(found.record.outcome, _age(found)) if found else None
        taken[place] += 1
        if place is not None and (labels := rules.rules[place].label):
            rows.append({"item": entry["item"], "sha256": entry["sha256"], "labels": labels})
    tally = "\n".join(_tally(rules, taken))
    warnings = [*_doubts_on_records(entries, records), *_doubts_on_rules(rules, records)]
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


def _age(found: Captured) -> timedelta | None:
    """Counted to when the outcome was read, so that the labels do not depend on today's date."""
    created_at = found.record.created_at
    return found.capture.captured_at - created_at if created_at else None


def _as_of(records: Mapping[str, Captured]) -> str:
    """A continued capture leaves the older records' outcomes as they were first read."""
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
    bodies = {item: digest(found.record.body) for item, found in records.items()}
    if n_other := sum(
        e["sha256"] not in (None, bodies.get(e["item"], e["sha256"])) for e in entries
    ):
        yield (
            f"For {count(n_other, 'item')} the record's body differs from the item's input: "
            "it was edited or scrubbed, or the id now means something else."
        )


def _doubts_on_rules(rules: Rules, records: Mapping[str, Captured]) -> Iterator[str]:
    """Conditions that fail for a reason which their author is unlikely to have meant."""
    outcomes = [found.record.outcome for found in records.values()]
    known = {name for outcome in outcomes for name in outcome}
    for name in dict.fromkeys(name for rule in rules.rules for name in rule.fields):
        if name not in known:
            yield f"No outcome has the field `{name}`. {suggest(name, known)}".rstrip()
    for name in dict.fromkeys(name for rule in rules.rules for name in rule.range):
        held = (outcome.get(name) for outcome in outcomes)
        if number := sum(is_recorded(value) and number_in(value) is None for value in held):
            yield f"`{name}` is no number in {count(number, 'outcome')}, so no range holds there."
    yield from _doubts_on_case(rules.rules, outcomes)
    undated = sum(found.record.created_at is None for found in records.values())
    if undated and any(rule.min_age_days is not None for rule in rules.rules):
        yield f"`min_age_days` cannot hold for {count(undated, 'record')} with no `created_at`."


def _doubts_on_case(rules: Sequence[Rule], outcomes: Sequence[Outcome]) -> Iterator[str]:
    named: dict[str, set[str]] = {}
    for rule in rules:
        for name, values in [*rule.when.items(), *rule.unless.items()]:
            named.setdefault(name, set()).update(v for v in values if isinstance(v, str))
    for name, texts in named.items():
        folded = {text.casefold() for text in texts}
        held = (v.strip() for outcome in outcomes if isinstance(v := outcome.get(name), str))
        if number := sum(text not in texts and text.casefold() in folded for text in held):
            yield (
                f"In {count(number, 'outcome')}, `{name}` differs from a rule's value only by "
                "letter case, and so does not match. List each spelling in the rule."
            )
