"""Reading written files back against their hashes."""

import pytest

from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.stored import Stored, read_rows, read_stored, rows_to_bytes

ROWS = [{"text": "one\r\ntwo"}, {"text": "three\n"}]
WRITTEN = rows_to_bytes(ROWS)


def test_a_file_that_git_checked_out_with_crlf_reads_as_it_was_written(workspace):
    path = workspace.write("data/rows.jsonl", WRITTEN.replace(b"\n", b"\r\n"))
    assert read_rows(workspace.project, path, digest_bytes(WRITTEN)) == ROWS


def test_any_other_change_is_refused(workspace):
    path = workspace.write("data/rows.jsonl", WRITTEN.replace(b"\n", b"\r\n").replace(b"\\r", b""))
    with pytest.raises(EvhError, match="has changed"):
        read_rows(workspace.project, path, digest_bytes(WRITTEN))


@pytest.mark.parametrize("sha256", [None, digest_bytes(Stored().to_bytes())])
def test_conflict_markers_are_named_as_the_cause(workspace, sha256):
    conflicted = '{\n<<<<<<< HEAD\n  "format": 1\n=======\n  "format": 2\n>>>>>>> side\n}\n'
    path = workspace.write("data/header.json", conflicted)
    with pytest.raises(EvhError, match="git conflict markers"):
        read_stored(workspace.project, path, Stored, sha256)
