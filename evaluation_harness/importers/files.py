"""The `jsonl` and `tsv` importers, which make a record from each row of a set of files."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, core_schema

from evaluation_harness import cluster
from evaluation_harness.captures.builtin import BuiltIn, read_query
from evaluation_harness.captures.checking import checked_id
from evaluation_harness.captures.window import Window
from evaluation_harness.errors import EvhError
from evaluation_harness.importers.columns import FileQuery, RecordColumns
from evaluation_harness.importers.paths import matching_files
from evaluation_harness.tables.parquet_files import is_parquet, missing_shards
from evaluation_harness.tables.reading import Row, json_lines, open_table
from evaluation_harness.text.phrasing import listed

_LineTest = Callable[[str], bool]


class _Share(NamedTuple):
    """The result of reading one file on a cluster worker."""

    records: list[tuple[int | None, Mapping[str, Any]]]
    n_unsampled: int
    unseen: set[str]
    warnings: list[str]
    error: EvhError | None


class _Files(BuiltIn):
    """The base class of the importers that read rows from files."""

    can_spread = True
    system: str

    def reads_files(self, query: dict[str, Any]) -> bool:
        return True

    def rows(
        self, path: Path, file: str, query: FileQuery, passes_over: _LineTest | None
    ) -> Iterator[Row]:
        with open_table(
            path,
            required=query.required,
            optional=query.optional,
            texts=query.required,
            delimiter=query.delimiter,
            encoding=query.encoding,
            quoting=query.quoting,
            sheet=query.sheet,
            warn=self.warnings.append,
            shown_as=file,
        ) as table:
            yield from table

    def records(self, query: dict[str, Any]) -> Iterator[Mapping[str, Any]]:
        columns = RecordColumns(read_query(query, FileQuery), self.system)
        files = matching_files(columns.query.patterns)
        self.warnings += missing_shards(map(Path, files))
        if address := self.options.get("scheduler"):
            yield from self._spread(address, files, query, columns)
        else:
            for file in files:
                yield from self._read(Path(file), file, columns, Window.of(query))
        if columns.unseen:
            names = listed(f"`{name}`" for name in sorted(columns.unseen))
            self.warnings.append(f"No record has {names}. Check the query's spelling.")

    def _read(
        self, path: Path, file: str, columns: RecordColumns, window: Window
    ) -> Iterator[Mapping[str, Any]]:
        # This loop runs for every row of the source, so it does as little as it can.
        id_column, unseen, is_bounded = columns.query.id, columns.unseen, window.is_bounded
        # With a window, a record counts as read only if it is inside, so its time must be read too.
        by_id = self._passing_over(columns) if self.rate < 1 and not is_bounded else None
        for line, row in self.rows(path, file, columns.query, by_id):
            try:
                if unseen:
                    columns.look_over(row)
                if is_bounded and not window.holds(columns.time_in_window(row)):
                    continue
                found = row.get(id_column)
                record_id = found.strip() if type(found) is str and found else columns.id_of(row)
                if not self.draws(record_id):
                    continue
                record = columns.record(record_id, row)
            except EvhError as error:
                error.file, error.line = file, line
                raise
            self.place = (file, line)
            yield record

    def _passing_over(self, columns: RecordColumns) -> _LineTest:
        """Return a test for a line of JSON that is well-formed and whose id is not in the sample.

        It builds no value but the id. Any line that it cannot vouch for is read in full.
        """
        key, unseen, is_sampled = columns.query.id, columns.unseen, self.is_sampled
        only_id = {key: core_schema.typed_dict_field(core_schema.any_schema())}
        schema = core_schema.typed_dict_schema(only_id)
        read_id = SchemaValidator(schema, {"cache_strings": "none"}).validate_json

        def passes_over(line: str) -> bool:
            # This parser lets through two words that JSON does not allow.
            if unseen or "NaN" in line or "Infinity" in line:
                return False
            try:
                found = read_id(line)[key]
                record_id = found.strip() if type(found) is str and found else checked_id(found)
            except (ValueError, EvhError):
                return False
            if is_sampled(record_id):
                return False
            self.n_unsampled += 1
            return True

        return passes_over

    def _spread(
        self, address: str, files: Iterable[str], query: dict[str, Any], columns: RecordColumns
    ) -> Iterator[Mapping[str, Any]]:
        """Read the files on a cluster, and yield their records in file order.

        Each worker reads whole files and sends back only the sampled records.
        """
        with cluster.connect(address) as client:
            arguments = (type(self), self.options["sample"], query)
            pending = deque(
                (file, client.submit(_read_share, *arguments, Path(file).absolute(), file))
                for file in files
            )
            while pending:
                file, future = pending.popleft()
                share: _Share = cluster.result_of(client, future)
                self.n_unsampled += share.n_unsampled
                columns.unseen &= share.unseen
                self.warnings += share.warnings
                for line, record in share.records:
                    self.place = (file, line)
                    yield record
                if share.error:
                    raise share.error


class JsonLines(_Files):
    """The `jsonl` importer. It reads JSON Lines and Parquet files."""

    system = "jsonl"

    def rows(
        self, path: Path, file: str, query: FileQuery, passes_over: _LineTest | None
    ) -> Iterator[Row]:
        if is_parquet(path):
            return super().rows(path, file, query, None)
        return json_lines(
            path, encoding=query.encoding, shown_as=file, skim=True, passes_over=passes_over
        )


class Delimited(_Files):
    """The `tsv` and `csv` importer. It reads any table that `open_table` can."""

    system = "tsv"


def _read_share(
    kind: type[_Files], sample: object, query: dict[str, Any], path: Path, file: str
) -> _Share:
    importer, columns = (
        kind({"sample": sample}),
        RecordColumns(read_query(query, FileQuery), kind.system),
    )
    records, fault = [], None
    try:
        for record in importer._read(path, file, columns, Window.of(query)):
            records.append((importer.place[1], record))
    except EvhError as error:
        fault = error.with_traceback(None)
    return _Share(records, importer.n_unsampled, columns.unseen, importer.warnings, fault)
