"""Find the files of a Parquet table, which may be one file, a folder or a glob pattern."""

from __future__ import annotations

import glob
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.text import suffix_of

_SUFFIXES = (".parquet", ".parq", ".pq")
_SHARD = re.compile(r"(?P<split>.+)-\d{5}-of-(?P<n_shards>\d{5})(-\w+)?\.parquet")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def is_parquet(path: Path) -> bool:
    return suffix_of(path) in _SUFFIXES or (path.is_dir() and any(_files_below(path)))


def parts_of(path: Path, file: str) -> list[tuple[Path, dict[str, str | None]]]:
    """List the table's files, each with the partition columns from folders such as `lang=en`."""
    if not path.is_dir():
        return [(shard, {}) for shard in _matching(path) or [path]]
    if not (found := sorted(_files_below(path))):
        raise EvhError("this folder holds no Parquet file", "Check the path.", file=file)
    folders = [one.relative_to(path).parts[:-1] for one in found]
    kinds = {
        (tuple(name for name in above if "=" not in name), shard and shard["split"])
        for above, shard in zip(folders, (_SHARD.fullmatch(one.name) for one in found), strict=True)
    }
    if len(kinds) > 1:
        raise EvhError(
            "this folder holds several tables, such as the splits of a dataset",
            "Name one with a pattern in quotation marks, as in 'data/test-*.parquet'.",
            file=file,
        )
    return list(zip(found, map(_partition, folders), strict=True))


def missing_shards(paths: Iterable[Path]) -> Iterator[str]:
    """Yield a warning for each table whose file names show that some shards were not given."""
    files = {one for path in filter(is_parquet, paths) for one, _ in parts_of(path, str(path))}
    named = Counter(
        (one.parent / f"{shard['split']}-*.parquet", int(shard["n_shards"]))
        for one in sorted(files)
        if (shard := _SHARD.fullmatch(one.name))
    )
    for (pattern, n_shards), n_named in named.items():
        if n_named < n_shards:
            yield (
                f"Read only {n_named:,} of the table's {n_shards:,} shards. For all, give a "
                f"pattern in quotation marks, as in '{pattern}'."
            )


def _matching(pattern: Path) -> list[Path]:
    found = [] if pattern.exists() else glob.glob(str(pattern), recursive=True)  # noqa: PTH207
    return sorted(map(Path, found))


def _files_below(folder: Path) -> Iterator[Path]:
    """Yield the Parquet files under a folder.

    Names that start with `_` or `.` are skipped, because Spark keeps its own records there.
    """
    for path in folder.rglob("*"):
        if path.name == "_delta_log":
            raise EvhError(
                "this is a Delta table, whose folder also holds rows that were deleted",
                "Export it as plain Parquet.",
                file=str(folder),
            )
        is_own = any(name.startswith(("_", ".")) for name in path.relative_to(folder).parts)
        if suffix_of(path) in _SUFFIXES and not is_own and path.is_file():
            yield path


def _partition(folders: tuple[str, ...]) -> dict[str, str | None]:
    pairs = (name.split("=", 1) for name in folders if "=" in name)
    return {unquote(k): None if text == _NULL_PARTITION else unquote(text) for k, text in pairs}
