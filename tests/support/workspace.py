"""A project in a temporary folder, driven through real `evh` processes."""

import csv
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from evaluation_harness.store.project import Project

REPOSITORY = Path(__file__).resolve().parents[2]
EVH = [sys.executable, "-P", "-m", "evaluation_harness"]


@dataclass
class Workspace:
    root: Path

    @classmethod
    def create_in(cls, root, **settings):
        workspace = cls(root.resolve())
        workspace.write("data/project.yaml", {"title": "Test project", **settings})
        return workspace

    @property
    def project(self):
        return Project.at(self.root)

    def write(self, path, content):
        """Write bytes as they are, text dedented, and anything else as YAML."""
        if isinstance(content, str):
            content = textwrap.dedent(content).encode()
        elif not isinstance(content, bytes):
            content = yaml.safe_dump(content, sort_keys=False, encoding="utf-8")
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def write_csv(self, path, rows):
        with self.write(path, b"").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return self.root / path

    def write_jsonl(self, path, rows):
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return self.write(path, "".join(lines).encode())

    def start(self, *arguments, env=None):
        return subprocess.Popen(
            [*EVH, *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def evh(self, *arguments, code=0, env=None):
        """Run a command to its end. It must exit with `code` (any, if None) and no traceback."""
        with self.start(*arguments, env=env) as process:
            try:
                stdout, stderr = process.communicate(timeout=300)
            finally:
                process.kill()
        assert "Traceback (most recent call last)" not in stderr, stderr
        assert code in (None, process.returncode), f"exit {process.returncode}\n{stdout}{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments, code=0, env=None):
        return json.loads(self.evh(*arguments, "--json", code=code, env=env).stdout)

    def refused(self, *arguments, env=None):
        """The message of a command that must exit 2 and leave `data/` as it was."""
        before = self.files()
        message = self.evh(*arguments, code=2, env=env).stderr
        assert self.files() == before
        return message

    def files(self, folder="data"):
        paths = sorted(path for path in (self.root / folder).rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}


def shell(script, folder):
    """Run commands as a user would type them, with this environment's programs first on PATH."""
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout
