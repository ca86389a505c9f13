"""The table of every command. `evh --help` is printed from it alone, which keeps it quick."""

from __future__ import annotations

from typing import NamedTuple


class Command(NamedTuple):
    """A command's heading and summary in `evh --help`, and the module that defines it."""

    topic: str
    module: str
    """The module's path below `evaluation_harness`.

    It holds a click command with the same name as here, but with `_` for `-`.
    """
    summary: str
    public: bool = False
    """Whether the command is a public surface, always or under EVH_PUBLIC.

    The marker test searches the output of each of these for private text.
    """


COMMANDS = {
    "init": Command("Start", "cli.start", "Start a project."),
    "schemas": Command("Start", "cli.start", "Write JSON Schemas for editor completion."),
    "importer-check": Command("Capture", "cli.capture", "Check an importer against its contract."),
    "capture": Command("Capture", "cli.capture", "Capture records from production."),
    "capture-scrub": Command("Capture", "cli.capture", "Run your scrubber over a capture."),
    "capture-fetch": Command("Capture", "cli.capture", "Fetch records that are kept out of git."),
    "captures": Command("Capture", "cli.listings", "List captures.", public=True),
    "dataset-create": Command(
        "Dataset", "cli.dataset", "Make a dataset from a table, files or URLs."
    ),
    "dataset-from-capture": Command("Dataset", "cli.dataset", "Make a dataset from a capture."),
    "dataset-split": Command("Dataset", "cli.dataset", "Split a dataset into validation and test."),
    "dataset-edit": Command(
        "Dataset", "cli.dataset_edit", "Edit a dataset's description, tags or public fields."
    ),
    "dataset-hide": Command("Dataset", "cli.hide", "Never publish a dataset's text."),
    "dataset-materialize": Command("Dataset", "cli.dataset", "Restore inputs kept out of git."),
    "dataset-items": Command("Dataset", "cli.listings", "List a dataset's items.", public=True),
    "datasets": Command("Dataset", "cli.listings", "List datasets.", public=True),
    "label-from-capture": Command("Labels", "cli.labels", "Label items from production outcomes."),
    "label-import": Command("Labels", "cli.label_import", "Import labels from a table."),
    "label-from-run": Command("Labels", "cli.labels", "Take an arm's outputs as labels."),
    "label-sheet": Command("Labels", "cli.label_sheet", "Write a sheet for people to label."),
    "label-page": Command("Labels", "cli.label_page", "Write a web page for people to label on."),
    "label-agreement": Command(
        "Labels", "cli.label_agreement", "Show how far label sets agree.", public=True
    ),
    "reference-promote": Command(
        "Labels", "cli.reference_promote", "Promote label sets to a reference."
    ),
    "labels": Command("Labels", "cli.listings", "List label sets and references.", public=True),
    "run": Command("Run", "cli.run", "Run and score a goal's arms, and recommend one."),
    "rescore": Command("Run", "cli.score", "Score stored outputs again, calling no arm."),
    "import-run": Command("Run", "cli.import_run", "Import results from a table or another tool."),
    "runs": Command("Run", "cli.listings", "List runs.", public=True),
    "goals": Command("Decide", "cli.decide", "Show each goal's recommendation.", public=True),
    "compare": Command("Decide", "cli.decide", "Compare two arms, item by item.", public=True),
    "diff": Command(
        "Decide", "cli.diff", "Show what changed since a run or a revision.", public=True
    ),
    "history": Command("Decide", "cli.history", "Show each arm's figures over time.", public=True),
    "gate": Command("Decide", "cli.gate", "Check an arm against a release policy.", public=True),
    "inspect": Command("Decide", "cli.inspect", "Show outputs beside the reference.", public=True),
    "judge-validate": Command("Decide", "cli.score", "Check a judge against a person's grades."),
    "rename": Command("Tidy", "cli.housekeeping", "Rename an arm everywhere it is used."),
    "remove": Command("Tidy", "cli.housekeeping", "Remove a run, arm, dataset, capture or labels."),
    "catalog": Command("Publish", "catalog.commands", "Build the static site.", public=True),
    "catalog-serve": Command("Publish", "catalog.commands", "Preview the site.", public=True),
    "copy-data": Command("Publish", "cli.export", "Copy only the publishable data.", public=True),
    "verify": Command("Publish", "cli.export", "Recompute a built site's figures.", public=True),
    "validate": Command(
        "Publish", "cli.validate", "Check the project's hashes and cross-references.", public=True
    ),
    "mcp": Command("Publish", "cli.mcp", "Serve public results to an agent over MCP.", public=True),
}
