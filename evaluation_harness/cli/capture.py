"""The commands `importer-check`, `capture`, `capture-scrub` and `capture-fetch`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from evaluation_harness.captures.capture import Request, make_capture
from evaluation_harness.cli.context import json_option, open_project, writing
from evaluation_harness.cli.findings import print_findings
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.limits import is_too_deep
from evaluation_harness.store.captures import read_capture
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.text.phrasing import count


def _query(_context: click.Context, _flag: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        query = json.loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
        canonical_json(query)
    except OSError as error:
        raise click.BadParameter(f"{text[1:]} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not valid JSON: {error}") from None
    if not isinstance(query, dict) or is_too_deep(query):
        raise click.BadParameter("""write a JSON object, such as '{"path": "export.jsonl"}'""")
    return query


_query_option = click.option(
    "--query",
    metavar="JSON|@FILE",
    callback=_query,
    help="What the importer should read, as a JSON object or a file that holds one.",
)


@click.command()
@click.argument("name")
@_query_option
@json_option
def importer_check(name: str, query: dict[str, Any] | None, as_json: bool) -> None:
    """Check the importer NAME against the importer contract, without writing anything.

    Ids must be unique, ids and records well-formed, times readable, hashes the same on a second
    read, and every record inside the query's time window. Exits 1 if any check fails.
    """
    from evaluation_harness.captures.importer_check import check_importer

    reading = check_importer(open_project(), name, query or {})
    for warning in reading.warnings:
        warn(warning)
    facts = {"n_records": len(reading.entries)}
    summary = f"Read {count(len(reading.entries), 'well-formed record')}."
    print_findings(reading.findings, summary, facts, as_json=as_json)


@click.command()
@click.option(
    "--importer",
    metavar="NAME",
    help="The importer: jsonl, tsv, csv, github, langfuse, otel, the name of one in "
    "data/importers, or path.py:Class.",
)
@_query_option
@click.option("--capture", "name", metavar="C", required=True, help="A name for the capture.")
@click.option(
    "--since-capture",
    "continues",
    metavar="C0",
    help="Continue the capture C0, skipping the records that it holds. Its importer and "
    "query are the defaults.",
)
@click.option(
    "--late",
    is_flag=True,
    help="With --since-capture, also keep records from before the time window that C0 lacks.",
)
@click.option(
    "--sample-rate",
    "rate",
    metavar="R",
    type=float,
    help="Keep this share of the records, such as 0.01.",
)
@click.option(
    "--seed", metavar="S", type=int, help="The random seed for --sample-rate.  [default: 0]"
)
@click.option("--force", is_flag=True, help="Replace C if it exists and nothing was made from it.")
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Read the files in parallel on the Dask cluster at this address.",
)
def capture(**flags: Any) -> None:
    """Capture records from production, and store them with a hash of each."""
    if not flags["continues"]:
        if not flags["importer"]:
            raise click.UsageError("Give --importer NAME, or --since-capture C0.")
        if flags["seed"] is not None and flags["rate"] is None:
            raise click.UsageError("--seed goes with --sample-rate.")
        flags["query"] = flags["query"] or {}
    if flags["rate"] is not None and not 0 < flags["rate"] <= 1:
        raise click.UsageError("--sample-rate is above 0 and at most 1: for 5%, write 0.05.")
    with writing() as project:
        made, tally = make_capture(project, Request(**flags))
    say(f"Made the capture `{made.capture}`: {count(len(made.records), 'record')}.")
    if made.sample:
        say(f"  A sample at rate {made.sample.rate:g} of {made.sample.read:,} read.")
    if made.continues:
        say(f"  It continues `{made.continues}`; {tally.n_held:,} already held were skipped.")
    if made.late:
        say(f"  Late, from before its window: {len(made.late):,}.")
    for warning in tally.warnings:
        warn(warning)
    say(f"Next: evh dataset-from-capture {made.capture} --dataset-id D, or evh capture-scrub")


@click.command()
@click.argument("name", metavar="C")
@click.option(
    "--command", required=True, help="A shell command that edits the files in the folder {records}."
)
def capture_scrub(name: str, command: str) -> None:
    """Run your scrubber over the records of the capture C, and hash them again.

    The scrubber edits a copy, which has one JSON file for each record. If it fails, the capture is
    left unchanged.
    """
    from evaluation_harness.captures.scrub import scrub_capture

    with writing() as project:
        scrubbed = scrub_capture(project, name, command)
    records = count(len(scrubbed.records), "record")
    say(f"Scrubbed `{name}`: {scrubbed.scrubs[-1].n_changed:,} of {records} changed.")


@click.command()
@click.argument("name", metavar="C")
@click.option(
    "--from",
    "address",
    metavar="URL",
    required=True,
    help="The URL or path of a .zip, .tar or .tar.gz archive of the records.",
)
def capture_fetch(name: str, address: str) -> None:
    """Restore the records of the capture C from an archive, checking each against its hash."""
    from evaluation_harness.captures.fetch import fetch_records

    with writing() as project:
        found = read_capture(project, name)
        fetch_records(project, found, address)
    say(f"Fetched {count(len(found.records), 'record')} of `{name}`; every hash matches.")
