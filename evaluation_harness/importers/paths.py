"""Expand the paths and glob patterns in a query's `path` into a list of files."""

from __future__ import annotations

import glob
from collections.abc import Iterable
from pathlib import Path

from evaluation_harness.errors import EvhError


def matching_files(patterns: Iterable[str]) -> list[str]:
    files: list[str] = []
    for pattern in patterns:
        found = [pattern] if Path(pattern).is_file() else glob.glob(pattern, recursive=True)  # noqa: PTH207
        if not (found := sorted(file for file in found if Path(file).is_file())):
            remedy = "Check it: it starts at the project's root."
            raise EvhError("no file matches the query's `path`", remedy, detail=pattern)
        files += found
    return list(dict.fromkeys(files))
