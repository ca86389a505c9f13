"""Choose and convert a Parquet file's columns, using pandas and Hugging Face metadata."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from evaluation_harness.dotted import MEMBERS, steps_of
from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import parsed
from evaluation_harness.tables.header import WantedColumns, column_key
from evaluation_harness.tables.nested import holders
from evaluation_harness.tables.parquet_values import ArrowReader, Place, unreadable_in

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_NO_CLASS = -1


class ParquetRowReader:
    """Turns one Parquet file's batches into rows. The caller adds the file to any error."""

    def __init__(
        self, schema: Any, n_rows: int, wanted: WantedColumns, warn: Callable[[str], object]
    ) -> None:
        if len(set(schema.names)) < len(schema.names):
            raise EvhError("two columns have the same name", "Rename or remove one of them.")
        names = [*wanted.required, *wanted.optional]
        entered = {column for name in names for column in holders(name)}
        self._entered = set(map(column_key, entered))
        self._asked = {_key_of(n) for n in names if n in wanted.required or n not in entered}
        self._warn, self._reader = warn, ArrowReader(self._is_asked, warn)
        self._classes = {
            c: names for c, names in _class_names(schema) if f"{c}.name" not in schema.names
        }
        self._ranges = dict(_named_ranges(schema, n_rows))
        self._left_out = [field.name for field in schema if self._leaves_out(field)]
        kept = [name for name in schema.names if name not in self._left_out]
        self.to_read = kept if self._left_out else None

    def rows(self, batch: Any, n_before: int) -> Iterator[dict[str, Any]]:
        end = n_before + batch.num_rows
        cells: dict[str, Any] = {name: whole[n_before:end] for name, whole in self._ranges.items()}
        for field, array in zip(batch.schema, batch.columns, strict=True):
            if field.name not in self._left_out:
                values = self._values(field, array, n_before)
                cells |= self._with_classes(field.name, values)
        if not cells:
            raise EvhError("this table has no column that can be read", "Name another.")
        return (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True))

    def _values(self, field: Any, array: Any, n_before: int) -> list[Any]:
        try:
            return self._reader.values(array, field, (field.name,))
        except EvhError as error:
            # Nested values are converted a column at a time, so the row is found only now.
            for at in range(len(array)):
                try:
                    self._reader.values(array.slice(at, 1), field, (field.name,))
                except EvhError as first:
                    first.line = n_before + at + 1
                    raise first from None
            raise error

    def _is_asked(self, place: Place) -> bool:
        """Whether the command reads this part, either alone or within a value that contains it."""
        return any(_key_of(".".join(place[: at + 1])) in self._asked for at in range(len(place)))

    def _leaves_out(self, field: Any) -> bool:
        name = field.name
        if self._is_asked((name,)) or column_key(name) in self._entered:
            return False
        why = "is an index of pandas with no name" if _UNNAMED_INDEX.fullmatch(name) else None
        if what := unreadable_in(field):
            why = f"holds {what}"
        if why:
            self._warn(f"the column `{name}` {why}, and is left out.")
        return bool(why)

    def _with_classes(self, column: str, values: list[Any]) -> dict[str, list[Any]]:
        """Return a column's cells. A class column gives numbers, and `COLUMN.name` their names."""
        classes, by_name = self._classes.get(column), f"{column}.name"
        if not classes:
            return {column: values}
        cells = {}
        if _key_of(by_name) in self._asked:
            cells[by_name] = [self._class(column, value, classes) for value in values]
        if self._is_asked((column,)):
            if not cells:
                self._warn(
                    f"`{column}` is read as the numbers of its classes. For the names that the "
                    f"file gives them, use the column `{by_name}`."
                )
            cells[column] = [self._class(column, value, None) for value in values]
        return cells or {column: values}

    def _class(self, column: str, value: Any, names: list[str] | None) -> Any:
        if isinstance(value, list):
            return [self._class(column, member, names) for member in value]
        if value == _NO_CLASS:
            self._warn(f"`{column}` holds -1, which stands for no class, and is read as empty.")
            return None
        if names is None or value is None:
            return value
        if type(value) is not int or not 0 <= value < len(names):
            problem = f"`{column}` holds a class that the file gives no name"
            raise EvhError(problem, f"Use the column `{column}`, for the values as they are.")
        return names[value]


def _key_of(path: str) -> str:
    """Normalise a path to its place in the schema, ignoring which list members it selects."""
    keys = (step for step in steps_of(path) if not MEMBERS.fullmatch(step))
    return column_key(".".join(keys) or path)


def _notes(schema: Any, writer: bytes) -> Any:
    return parsed((schema.metadata or {}).get(writer, b"").decode())


def _class_names(schema: Any) -> Iterator[tuple[str, list[str]]]:
    """Yield each column that is a Hugging Face `ClassLabel`, or a list of them, with its names."""
    match _notes(schema, b"huggingface"):
        case {"info": {"features": dict(features)}}:
            for column, feature in features.items():
                match feature:
                    case (
                        {"_type": "ClassLabel", "names": [*names]}
                        | [{"_type": "ClassLabel", "names": [*names]}]
                        | {"feature": {"_type": "ClassLabel", "names": [*names]}}
                    ):
                        yield column, names


def _named_ranges(schema: Any, n_rows: int) -> Iterator[tuple[str, range]]:
    """Yield a named pandas range index, which the file stores only as a start, stop and step."""
    match _notes(schema, b"pandas"):
        case {"index_columns": [{"name": str(name), "start": start, "stop": stop, "step": step}]}:
            with suppress(TypeError, ValueError, OverflowError):
                numbers = range(start, stop, step)
                # A tool that filtered the rows may have kept this metadata, which is then stale.
                if len(numbers) == n_rows and name not in schema.names:
                    yield name, numbers
