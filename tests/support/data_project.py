"""A workspace whose commands run in this process, with short cuts for filling it."""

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

    def arm(self, name, code, **settings):
        """An arm whose code defines `answer`."""
        self.write(f"systems/{name}.py", code)
        system = {"callable": f"systems/{name}.py:answer", **settings.pop("system", {})}
        self.write(f"data/arms/{name}.yaml", {"system": system, **settings})

    def goal(self, name="g", dataset="d", measures=None, **settings):
        measures = measures or {"ok": {"type": "exact_match"}}
        self.write(
            f"data/goals/{name}.yaml", {"dataset": dataset, "measures": measures, **settings}
        )

    def policy(self, *rules, **settings):
        rules = [{"id": f"r{n}", "metric": "ok", **rule} for n, rule in enumerate(rules)]
        self.write("data/policies/p.yaml", {"goal": "g", "rules": rules, **settings})

    def echo_items(self, n, flags=""):
        """The dataset `d` and the goal `g`, on which an arm is right if it returns its input."""
        self.create(
            "d", [{"id": f"i{k}", "text": f"t{k}", "label": f"t{k}"} for k in range(n)], flags
        )
        self.goal()

    def scores(self, by_arm, flags="", measure=None, columns=None, **goal):
        """Import each arm's scores as `ok`, on the dataset `d` of the goal `g`.

        `columns` gives, for more columns, a function of the arm and the item's number.
        """
        rows = [
            {"system": arm, "item": f"i{k}", "ok": score}
            | {name: value(arm, k) for name, value in (columns or {}).items()}
            for arm, scores in by_arm.items()
            for k, score in enumerate(scores)
        ]
        self.write_csv("results.csv", rows)
        self.evh(f"import-run results.csv --dataset-id d --score ok {flags}")
        measures = {"ok": {"type": "imported", **(measure or {"pass_fail": True})}}
        self.goal(measures=measures | goal.pop("measures", {}), **goal)

    def standings(self, goal="g"):
        return {arm["arm"]: arm for arm in self.json(f"goals --goal {goal}")["arms"]}

    def outputs(self, goal="g", arm=None):
        """Each item's first answer, of one arm or the only one."""
        items = self.json(f"inspect --goal {goal}", *(["--arm", arm] if arm else []))["items"]
        return {item["item"]: item["answers"][0] for item in items}

    def calls(self):
        """The inputs that arms have logged since the last look."""
        log = self.root / "calls.log"
        logged = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return sorted(logged)

    @property
    def process(self):
        """The same project, driven through real processes."""
        return Workspace(self.root)
