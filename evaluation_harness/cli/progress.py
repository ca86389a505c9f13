"""Show progress on stderr, as a bar on a terminal or as an occasional line in a log."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from evaluation_harness.cli.main import is_public
from evaluation_harness.cli.terminal import printable, warn
from evaluation_harness.workflows.progress import Progress

if TYPE_CHECKING:
    import rich.progress

BETWEEN_FRAMES_S = 0.1
_BETWEEN_LINES_S = 15


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def update(self, task: str, done: int, total: int) -> None:
        pause = BETWEEN_FRAMES_S if self._is_terminal else _BETWEEN_LINES_S
        if done == total:
            self.close()
        elif time.monotonic() - self._shown_at >= pause:
            self._shown_at = time.monotonic()
            if self._is_terminal:
                self._draw(task, done, total)
            else:
                warn(f"{task}: {done:,} of {total:,}")

    def note(self, text: str, detail: str = "") -> None:
        self.close()
        warn(f"{text}, such as {detail}" if detail and not is_public() else text)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _draw(self, task: str, done: int, total: int) -> None:
        from rich import console, progress

        if self._bar is None:
            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task("")
            self._bar.start()
        bar = self._bar
        bar.update(bar.task_ids[0], description=printable(task), completed=done, total=total)
