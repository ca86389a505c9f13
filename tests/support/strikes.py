"""Runs a command that is struck part of the way through, by a kill or by a full disk.

A timer would nearly always fire during start-up. So the process counts its own changes to the
disk, and is struck just before the chosen one.
"""

import errno
import multiprocessing
import os
import shutil
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from evaluation_harness.cli.main import main
from evaluation_harness.cli.table import COMMANDS
from support.data_project import DataProject

NEVER = sys.maxsize
# These are struck at every step, in tests/housekeeping. All other writers are in test_faults.py.
WHOLE_OR_NOTHING = [
    "rename arm old new",
    "remove dataset d --with-dependents",
    "remove labels own --with-dependents",
    "dataset-edit d --description new",
    "remove arm old --with-dependents",
    "remove run other --with-dependents",
    "remove capture c --with-dependents",
]

# Each command is forked from one interpreter that has imported them all, which saves a second.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"evaluation_harness.{one.module}" for one in COMMANDS.values()])


@dataclass
class Struck:
    project: DataProject
    code: int
    said: str
    n_changes: int


def strike(project, folder, command, moment, how):
    """Run a command in a copy of the project. `how` is `kill` or `fill`. Moments count from 0."""
    copy = type(project)(shutil.copytree(project.root, folder))
    log, n_changes = folder.with_suffix(".log"), _FORKS.RawValue("q")
    process = _FORKS.Process(target=_run, args=(folder, log, command, moment, how, n_changes))
    process.start()
    try:
        process.join(300)
    finally:
        process.kill()
    said = log.read_text()
    assert "Traceback" not in said, said
    return Struck(copy, process.exitcode, said, n_changes.value)


def _run(folder, log, command, moment, how, n_changes):
    def hook(event, arguments):
        creates = event == "open" and arguments[2] & os.O_CREAT
        creates = creates or (event == "os.mkdir" and not Path(arguments[0]).is_dir())
        if creates or (how == "kill" and event in ("os.rename", "os.remove", "os.rmdir")):
            n_changes.value += 1
            if n_changes.value > moment and how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if n_changes.value > moment:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    os.chdir(folder)
    with log.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.argv, sys.dont_write_bytecode = ["evh", *command.split()], True
    sys.addaudithook(hook)
    main()
