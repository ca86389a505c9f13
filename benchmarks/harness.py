"""Timing whole processes side by side, so that each figure is a ratio."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

EVH = [sys.executable, "-P", "-m", "evaluation_harness"]
PEERS = Path(__file__).resolve().parents[1] / "build" / "peers"
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "LOGFIRE_IGNORE_NO_CONFIG": "1",
    "OTEL_SDK_DISABLED": "true",
}
_PARSE = """
import glob, json, sys
for path in glob.glob(sys.argv[1]):
    for line in open(path, encoding="utf-8"):
        json.loads(line)
"""


@dataclass(frozen=True)
class Work:
    folder: Path
    commands: Sequence[Sequence[object]]
    reset: Sequence[str] = ()
    """Folders to remove before each round."""
    check: Callable[[str], bool] = field(default=lambda _output: True)
    """Whether the last command's output shows that the work was really done."""
    restore: Mapping[str, str] = field(default_factory=dict)
    """Files to write again before each round, with their text."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Ratio:
    work: str
    against: str
    ours: Cost
    theirs: Cost
    target: float
    most_mb: float | None = None
    memory_too: bool = False

    @property
    def is_met(self) -> bool:
        memory = self.target * self.theirs.peak_mb if self.memory_too else self.most_mb
        is_quick = self.ours.seconds <= self.target * self.theirs.seconds
        return is_quick and (memory is None or self.ours.peak_mb <= memory)

    def row(self) -> str:
        ours, theirs = self.ours, self.theirs
        memory = f"{ours.peak_mb:.0f} MB"
        memory += f" ({ours.peak_mb / theirs.peak_mb:.1f}×)" if self.memory_too else ""
        target = f"{self.target:g}" + (f", {self.most_mb:,.0f} MB" if self.most_mb else "")
        times = f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s"
        ratio = f"{ours.seconds / theirs.seconds:.2f}"
        cells = (
            self.work,
            self.against,
            times,
            ratio,
            memory,
            target,
            "met" if self.is_met else "MISSED",
        )
        return f"| {' | '.join(cells)} |"


def side_by_side(works: Mapping[str, Work], rounds: int) -> dict[str, Cost]:
    """The median of `rounds` turns each, taken in rotation so that drift falls on all alike."""
    turns = [{name: once(work) for name, work in works.items()} for _ in range(rounds)]
    return {
        name: Cost(median(t[name].seconds for t in turns), max(t[name].peak_mb for t in turns))
        for name in works
    }


def once(work: Work) -> Cost:
    for name in work.reset:
        shutil.rmtree(work.folder / name, ignore_errors=True)
    for name, text in work.restore.items():
        (work.folder / name).write_text(text)
    seconds, peak_mb, log = 0.0, 0.0, work.folder / ".output"
    for command in work.commands:
        with log.open("wb") as output:
            started, env = time.perf_counter(), {**os.environ, **_NO_TELEMETRY}
            words = list(map(str, command))
            process = subprocess.Popen(
                words, cwd=work.folder, env=env, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
        seconds += time.perf_counter() - started
        peak_mb = max(peak_mb, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
        if status:
            sys.exit(f"{words} failed:\n{log.read_text()[-2000:]}")
    if not work.check(log.read_text()):
        sys.exit(f"{words} did not do the work:\n{log.read_text()[-2000:]}")
    return Cost(seconds, peak_mb)


def evh(folder: Path, *lines: str, reset: Sequence[str] = (), expect: str = "") -> Work:
    return Work(
        folder, [[*EVH, *line.split()] for line in lines], reset, lambda said: expect in said
    )


def in_process(folder: Path, *lines: str | Sequence[str]) -> None:
    """Run commands in this process, to build a project for which a process each would take long."""
    from evaluation_harness.cli.main import main

    for line in lines:
        words, said = line.split() if isinstance(line, str) else list(line), io.StringIO()
        with (
            contextlib.chdir(folder),
            contextlib.redirect_stdout(said),
            contextlib.redirect_stderr(said),
        ):
            status = main.main(words, standalone_mode=False)
        if status:
            sys.exit(f"{words} failed:\n{said.getvalue()[-2000:]}")


def parsing(folder: Path, pattern: str) -> Work:
    """The floor: a bare `json.loads` loop."""
    return Work(folder, [[sys.executable, "-c", _PARSE, pattern]])


def peer(requirement: str) -> Path:
    """The programs of a peer, which is installed in an environment of its own."""
    home = PEERS / requirement.partition("=")[0]
    if not (home / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run(
        [home / "bin" / "pip", "install", "--quiet", requirement], check=True, capture_output=True
    )
    return home / "bin"
