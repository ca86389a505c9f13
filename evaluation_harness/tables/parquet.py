"""Read Parquet files in batches, producing the same rows as JSON Lines would."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evaluation_harness import limits
from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import canonical_json
from evaluation_harness.tables.header import WantedColumns
from evaluation_harness.tables.marks import Row
from evaluation_harness.tables.parquet_files import parts_of
from evaluation_harness.tables.text import check_unpacked_size, open_bytes, record_too_large

_MOST_ROWS_A_BATCH = 2048
_BYTES_A_BATCH = 8 * limits.MIB
_LFS_POINTER = re.compile(rb"version https://git-lfs\.")


def parquet_rows(
    path: Path, wanted: WantedColumns, file: str, warn: Callable[[str], object]
) -> Generator[Row]:
    """Yield each row with its number, counting from 1 and on through all of a table's shards."""
    try:
        import pyarrow  # noqa: F401
    except ImportError:
        raise EvhError(
            "reading Parquet needs the `parquet` extra",
            "Run `pip install pyarrow`, or `pip install '.[parquet]'` in evh's clone.",
            file=file,
        ) from None
    from evaluation_harness.tables.parquet_columns import ParquetRowReader

    said: set[str] = set()

    def warn_once(warning: str) -> None:
        if warning not in said:
            said.add(warning)
            warn(f"{file}: {warning}")

    number, names = 0, None
    for shard, partition in parts_of(path, file):
        name = file if shard == path else str(shard)
        with _opened(shard, name) as source:
            columns = ParquetRowReader(
                source.schema_arrow, source.metadata.num_rows, wanted, warn_once
            )
            if (names := names or set(source.schema_arrow.names)) != set(source.schema_arrow.names):
                problem = "this shard has other columns than the first"
                raise EvhError(problem, "Name only the shards of one table.")
            for row in _rows(source, columns):
                number += 1
                yield number, partition | row if partition else row
    if not number:
        raise EvhError("this table has no rows", "Export it again, or name another.", file=file)


@contextmanager
def _opened(path: Path, file: str) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with open_bytes(path, file) as data:
        if _LFS_POINTER.match(data.read(64)):
            raise EvhError(
                "this is a Git LFS pointer, and not the Parquet file that it stands for",
                "Run `git lfs pull` where it was cloned, or download the file itself.",
                file=file,
            )
        try:
            yield pq.ParquetFile(
                data,
                buffer_size=limits.MIB,
                pre_buffer=False,
                # Spark's times, if taken as nanoseconds, wrap around after the year 2262.
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
            )
        except EvhError as error:
            error.file = file
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise EvhError(
                "this is not a whole Parquet file, or it is encrypted",
                "Download or write it again. If it has another format, give it that extension.",
                file=file,
                detail=ascii(str(error))[1:-1][:200],
            ) from None


def _rows(source: Any, columns: Any) -> Iterator[dict[str, Any]]:
    # Asking pyarrow for the size of a single column aborts the process if the footer is damaged.
    groups = map(source.metadata.row_group, range(source.metadata.num_row_groups))
    size = sum(group.total_byte_size for group in groups)
    check_unpacked_size(size, "")
    n_rows = _BYTES_A_BATCH * source.metadata.num_rows // max(size, 1)
    done = 0
    for batch in source.iter_batches(
        max(1, min(n_rows, _MOST_ROWS_A_BATCH)), columns=columns.to_read, use_threads=False
    ):
        batch.validate(full=True)
        # As JSON, a byte takes at most six.
        may_be_large = batch.nbytes * 6 > limits.MAX_RECORD_BYTES
        for row in columns.rows(batch, done):
            done += 1
            if may_be_large and len(canonical_json(row)) > limits.MAX_RECORD_BYTES:
                raise record_too_large("", done)
            yield row
    if done != source.metadata.num_rows:
        raise OSError(f"it holds {done} of its {source.metadata.num_rows} rows")
