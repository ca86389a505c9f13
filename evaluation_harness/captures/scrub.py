"""Run the user's scrubbing command on a capture, to remove sensitive text from its records.

The command edits a copy. The copy replaces the capture only if the command succeeds and every
record is still valid.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from pydantic_core import from_json

from evaluation_harness.captures.checking import checked_file, parts_of
from evaluation_harness.captures.citing import require_uncited
from evaluation_harness.captures.records import RECORDS, RecordFile, read_records, record_file
from evaluation_harness.errors import EvhError
from evaluation_harness.store.captures import (
    MANIFEST,
    Capture,
    RecordEntry,
    Scrub,
    capture_folder,
    read_capture,
)
from evaluation_harness.store.hashing import digest_file
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import now
from evaluation_harness.store.writing import staging_folder, write_durably, write_folder

PLACEHOLDER = "{records}"
_UNCHANGED = "The capture is as it was."
_FOLDERS_OF_A_PATH = re.compile(r"""(?<![^\s'"=])(/[^\s'"/]+)+/""")


def scrub_capture(project: Project, name: str, command: str) -> Capture:
    """Scrub the capture with a shell command, and return its updated manifest.

    `{records}` in the command stands for the folder of record files to edit.
    """
    capture = read_capture(project, name)
    if PLACEHOLDER not in command:
        remedy = f"Write {PLACEHOLDER} where your scrubber takes the folder of records to edit."
        raise EvhError(f"the command has no {PLACEHOLDER}", remedy)
    remedy = "Capture again under a new name, and scrub that before making anything from it."
    require_uncited(project, name, remedy, keeps_ids=True)
    files = _named_files(project, command)
    with (
        staging_folder(project) as copy,
        write_folder(project, capture_folder(project, name)) as folder,
    ):
        (copy / RECORDS).mkdir()
        (folder / RECORDS).mkdir()
        for entry, data in map(record_file, read_records(project, capture)):
            (copy / entry.path).write_bytes(data)
        # Relative to the project's root, the path has no character that needs shell quoting.
        _run(project, command.replace(PLACEHOLDER, project.relative(copy / RECORDS)))
        entries = []
        for before in capture.records:
            entry, data = _scrubbed(copy, before)
            (folder / entry.path).write_bytes(data)
            entries.append(entry)
        n_changed = sum(a.sha256 != b.sha256 for a, b in zip(entries, capture.records, strict=True))
        scrub = Scrub(
            command=_portable(project, command), files=files, scrubbed_at=now(), n_changed=n_changed
        )
        capture = capture.model_copy(
            update={"records": entries, "scrubs": [*capture.scrubs, scrub]}
        )
        write_durably(folder / MANIFEST, capture.to_bytes())
    return capture


def _run(project: Project, command: str) -> None:
    # Make `python` the interpreter that runs evh, even if its environment is not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    done = subprocess.run(
        command,
        shell=True,
        cwd=project.root,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        last_words = done.stdout.strip().rpartition("\n")[2][:500]
        problem = f"the scrubber failed, with exit code {done.returncode}"
        raise EvhError(problem, _UNCHANGED, detail=last_words)


def _scrubbed(copy: Path, before: RecordEntry) -> RecordFile:
    """Read one record back after the scrubber, refusing it if it is invalid or its id changed."""
    try:
        parts = dict(parts_of(from_json((copy / before.path).read_bytes(), allow_inf_nan=False)))
        parts.pop("format", None)
        after = checked_file(parts)
    except FileNotFoundError:
        fault = "a record is gone; blank its text instead"
    except ValueError:
        fault = "a record is no longer JSON"
    except EvhError as error:
        fault = error.problem
    else:
        if after.entry.id == before.id:
            return after
        fault = "a record has another id; continuations and labels find records by theirs"
    raise EvhError(f"after the scrubber, {fault}", _UNCHANGED, detail=f"record {before.id}")


def _named_files(project: Project, command: str) -> dict[str, str]:
    """Return the hash of each project file that the command names, by its relative path."""
    try:
        words = shlex.split(command)
    except ValueError:
        raise EvhError("the command has a quotation mark that nothing closes") from None
    paths = [Path(os.path.realpath(project.root / word)) for word in words]
    return {
        project.relative(path): digest_file(path)
        for path in paths
        if path.is_relative_to(project.root) and os.path.isfile(path)  # noqa: PTH113
    }


def _portable(project: Project, command: str) -> str:
    """Return the command without this machine's folder paths, which stored files never hold."""
    return _FOLDERS_OF_A_PATH.sub("", command.replace(f"{project.root}/", ""))
