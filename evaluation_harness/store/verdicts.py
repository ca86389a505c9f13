"""`data/judges/verdicts/`: every reply that a judge was paid for. It is text: no view reads it.

A file holds one judge's replies, a line each. They are appended as they arrive, so that a kill
loses none, and sorted afterwards, so that the file diffs and merges well.
"""

from __future__ import annotations

from pydantic import ValidationError

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest, short
from evaluation_harness.store.judges import rubric_sha256
from evaluation_harness.store.measures import Judge
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import FORMAT, RESTORE, Stored, read_bytes, rows_to_bytes
from evaluation_harness.store.writing import write_file


class Verdict(Stored):
    request: str
    """The hash of everything that was sent, and of where it went."""
    reply: str
    served_model: str
    cut_short: bool = False
    cost_usd: float | None = None


class VerdictFile:
    """One judge's replies by request. Of two replies to one request, the later counts."""

    def __init__(self, project: Project, judge: Judge) -> None:
        self._project = project
        name = f"{short(rubric_sha256(judge))}-{short(digest(judge.chat.model), 8)}.jsonl"
        self._path = project.inside(project.data / "judges" / "verdicts" / name)
        data = read_bytes(project, self._path) if self._path.exists() else b""
        # What follows the last line break was torn by a kill.
        verdicts = self._parse(data.split(b"\n")[:-1])
        self.by_request = {verdict.request: verdict for verdict in verdicts}
        self._is_tidy = data == self._sorted()

    def add(self, verdict: Verdict) -> None:
        """Call `tidy` before the first of these, to drop a torn line, and after the last."""
        self._is_tidy = False
        self.by_request[verdict.request] = verdict
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(rows_to_bytes([verdict.model_dump()]))

    def tidy(self) -> None:
        if not self._is_tidy:
            write_file(self._project, self._path, self._sorted())
            self._is_tidy = True

    def _sorted(self) -> bytes:
        return rows_to_bytes(self.by_request[key].model_dump() for key in sorted(self.by_request))

    def _parse(self, lines: list[bytes]) -> list[Verdict]:
        file, verdicts = self._project.relative(self._path), []
        for number, line in enumerate(lines, 1):
            try:
                verdicts.append(Verdict.model_validate_json(line))
            except ValidationError:
                raise EvhError("this line is damaged", RESTORE, file=file, line=number) from None
            if verdicts[-1].format > FORMAT:
                raise EvhError("this file is from a newer evh", "Upgrade evh.", file=file)
        return verdicts
