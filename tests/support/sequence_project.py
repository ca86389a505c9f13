"""A project that lives through a sequence of steps, and the fresh project that it must match."""

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from unittest import mock

from evaluation_harness import open_project
from support.data_project import DataProject
from support.sequence_files import ARMS, EDITS, FILES, HARMLESS_EDITS, ITEMS, POLICIES

AUTHORED_PATHS = sorted({*FILES, *(edit.path for edit in (EDITS | HARMLESS_EDITS).values())})
INTERRUPTED = 130
# Whoever runs the tests may have signing, hooks or line ends set up for git.
PLAIN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Verdicts:
    answers: dict
    """What `goals` and each `gate` said."""
    scores: dict
    """Each arm's mean on each measure."""

    def claims(self):
        """The answers that someone would act on: each ALLOW, and an established arm."""
        return {
            question: answer
            for question, answer in self.answers.items()
            if answer == "ALLOW" or answer.endswith("established")
        }


class SequenceProject(DataProject):
    @classmethod
    def from_nothing(cls, root, files, labels, imported):
        """A project with no history: these files, labels and imported outputs, run once."""
        root.mkdir(exist_ok=True)
        project = cls(root.resolve())
        project.evh("init --empty")
        for path, content in files.items():
            project.write(path, content)
        project.create("d", [{"id": item, "text": item, "label": labels[item]} for item in ITEMS])
        for arm, outputs in imported.items():
            project.import_outputs(arm, outputs)
        project.evh("run --goal g")
        return project

    def evh(self, *arguments, **options):
        """Each command reads `.env` anew, as a process of its own would."""
        with mock.patch.dict(os.environ):
            return super().evh(*arguments, **options)

    def run_from_python(self, arm):
        """As in a notebook, which imports the arm's module before it runs the goal."""
        with mock.patch.dict(os.environ), self._importable():
            importlib.import_module(f"systems.{arm}")
            open_project(self.root).run("g", arms=[arm])

    def run_afresh_while(self, arm, script, in_own_process=False):
        """The arm runs the shell script at its middle item, unless a stopped run answered that."""
        project = self.process if in_own_process else self
        flags = ["--goal=g", f"--arm={arm}", "--fresh"]
        done = project.evh("run", *flags, env={"MID_RUN": script}, code=None)
        assert done.returncode in (0, INTERRUPTED, -signal.SIGKILL), done.stderr

    def verdicts(self):
        goal = self.json("goals --goal g")
        chosen = goal["recommendation"]
        answers = {"goal": f"{chosen['arm']} is {chosen['evidence']}" if chosen else "none"}
        for policy in POLICIES:
            for arm in ARMS:
                gate = self.evh(f"gate {policy} --arm {arm} --json", code=None)
                action = "refused" if gate.returncode == 2 else json.loads(gate.stdout)["action"]
                answers[f"{policy} of {arm}"] = action
        scores = {
            (arm["arm"], measure): (arm["metrics"].get(measure) or {}).get("estimate")
            for arm in goal["arms"]
            for measure in ("ok", "harm")
        }
        return Verdicts(answers, scores)

    def read(self, path):
        """The file's bytes, or None if it is absent."""
        file = self.root / path
        return file.read_bytes() if file.exists() else None

    def save(self, path, content):
        """Write the file, or remove it if `content` is None."""
        if content is None:
            (self.root / path).unlink(missing_ok=True)
        else:
            self.write(path, content)

    def authored_files(self):
        return {path: self.read(path) for path in AUTHORED_PATHS if self.read(path) is not None}

    def gold(self):
        return {row["item"]: row["label"] for row in self.json("dataset-items --dataset-id d")}

    def correct_labels(self, name, labels):
        self.write_csv("table.csv", [{"item": item, "label": labels[item]} for item in ITEMS])
        self.evh(f"label-import table.csv --dataset-id d --set {name} --by test --source rule")
        promotion = "--tier gold --by test --reason correction"
        self.evh(f"reference-promote --dataset-id d --labels {name} {promotion}")

    def import_outputs(self, arm, outputs, code=0):
        rows = [
            {"system": arm, "item": item, "output": outputs[item], "score": 1} for item in ITEMS
        ]
        self.write_csv("table.csv", rows)
        return self.evh("import-run table.csv --dataset-id d", code=code)

    def git(self, *arguments, check=True):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        environment = os.environ | PLAIN_GIT
        done = subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, check=False
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Work")

    def merge(self, branch, winner):
        """Merge, taking the `winner`'s side of each file that people changed on both branches."""
        self.git(
            "merge", "--no-commit", "--no-ff", "--strategy-option=no-renames", branch, check=False
        )
        for path in self.git("diff", "--name-only", "--diff-filter=U").splitlines():
            assert not path.startswith("data/runs/"), f"two branches conflict in {path}"
            if self.git("ls-tree", winner, "--", path):
                self.git("checkout", winner, "--", path)
            else:
                self.save(path, None)
        self.commit()

    def check_out_with_crlf(self):
        """As a clone with `autocrlf` would, of a project that has no `.gitattributes`."""
        self.git("rm", "--ignore-unmatch", ".gitattributes")
        self.git("config", "core.autocrlf", "true")
        self.commit()
        self.git("rm", "-r", ".")
        self.git("reset", "--hard")

    def copy_to(self, root):
        return type(self)(shutil.copytree(self.root, root).resolve())

    @contextmanager
    def _importable(self):
        _forget_project_modules()
        try:
            with mock.patch("sys.path", [str(self.root), *sys.path]), chdir(self.root):
                yield
        finally:
            _forget_project_modules()


def _forget_project_modules():
    for name in list(sys.modules):
        if name.partition(".")[0] in ("systems", "helpers"):
            del sys.modules[name]
