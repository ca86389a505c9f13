"""A workspace whose commands run in this process, with short cuts for datasets and labels."""

import contextlib
import subprocess

from click.testing import CliRunner

from evaluation_harness.cli.main import main
from evaluation_harness.datasets.items import read_items
from evaluation_harness.store.content import read_entries, read_label_rows
from evaluation_harness.store.datasets import read_dataset
from evaluation_harness.store.labels import find_gold, read_label_set
from support.workspace import Workspace


class DataProject(Workspace):
    def evh(self, *arguments, code=0, env=None):
        """A first argument with spaces is the start of the command line."""
        words = [*arguments[0].split(), *map(str, arguments[1:])]
        with contextlib.chdir(self.root):
            result = CliRunner().invoke(main, words, env=env, catch_exceptions=False)
        assert code in (None, result.exit_code), f"exit {result.exit_code}\n{result.output}"
        return subprocess.CompletedProcess(words, result.exit_code, result.stdout, result.stderr)

    def create(self, name, rows, flags=""):
        """A dataset from rows with `text`, and perhaps `id` and `label`."""
        self.write_csv("table.csv", rows)
        label = "--label label" if any("label" in row for row in rows) else ""
        table = "--table table.csv --input text"
        return self.evh(f"dataset-create --dataset-id {name} {table} {label} {flags}")

    def capture(self, name, records, flags=""):
        self.write_jsonl(f"{name}.jsonl", records)
        query = f'{{"path": "{name}.jsonl"}}'
        return self.evh(f"capture --importer jsonl --capture {name} {flags}", "--query", query)

    def dataset(self, name):
        return read_dataset(self.project, name)

    def items(self, name):
        return {item.id: item for item in read_items(self.project, self.dataset(name))}

    def inputs(self, name):
        return {item.id: item.input for item in self.items(name).values()}

    def label_rows(self, name, label_set=None):
        """The rows of a label set, or of gold."""
        project, dataset = self.project, self.dataset(name)
        if label_set:
            header = read_label_set(project, dataset, label_set)
        else:
            header = find_gold(project, dataset)
        return read_label_rows(project, header, read_entries(project, dataset))

    def labels(self, name, label_set=None):
        return {row["item"]: row["labels"] for row in self.label_rows(name, label_set)}
