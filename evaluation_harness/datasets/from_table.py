"""Reads a dataset's items from the rows of a table."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from evaluation_harness.datasets.items import Item, labels_in, with_content_ids
from evaluation_harness.datasets.matching import with_kept_ids, with_kept_line_breaks
from evaluation_harness.datasets.options import Reading
from evaluation_harness.errors import EvhError
from evaluation_harness.tables.cells import as_text, trimmed_fields
from evaluation_harness.tables.nested import Part, holders, no_such_part, part_of, take_out
from evaluation_harness.tables.options import warner
from evaluation_harness.tables.parquet_files import missing_shards
from evaluation_harness.tables.reading import Row, Table, column_key, is_json, open_table

_GIVES_AWAY = ", which would hand each arm the answer"
_NAME_TWO = "Name two different columns."


@dataclass(frozen=True)
class ItemColumns:
    """Which columns of a table hold the items' inputs, ids and labels."""

    inputs: tuple[str, ...]
    id: str | None = None
    """The column of ids. None means the column `id` if there is one, and "" means no column."""
    label: str | None = None


@dataclass(frozen=True)
class TableSource:
    path: Path
    columns: ItemColumns
    reading: Reading


def read_version_items(
    source: TableSource, also_fields: Collection[str], kept: Sequence[Item]
) -> list[Item]:
    """Read a table's items for a version of a dataset, whose parent's items are `kept`.

    A row that the parent already holds gets the id that it has there.
    """
    items = read_table_items(source.path, source.columns, source.reading, also_fields)
    if not kept:
        return items
    verbatim = [] if is_json(source.path) else read_verbatim_items(source, also_fields)
    items = with_kept_ids(items, verbatim, kept)
    return items if is_json(source.path) else with_kept_line_breaks(items, kept)


def read_verbatim_items(source: TableSource, also_fields: Collection[str]) -> list[Item]:
    """Return the items that the first release would make of this table, or [] if it could not."""
    reading: Reading = {**source.reading, "quoting": "csv", "warn": lambda _: None}
    try:
        return read_table_items(source.path, source.columns, reading, also_fields, verbatim=True)
    except EvhError:
        return []


def read_table_items(
    path: Path,
    columns: ItemColumns,
    reading: Reading,
    also_fields: Collection[str] = (),
    *,
    verbatim: bool = False,
) -> list[Item]:
    """Read one item from each row of a table.

    Every column that is not an input, the id or the label becomes a field. One of those becomes a
    field too if `also_fields` names it.
    """
    named = _spellings(columns)
    inputs = list(dict.fromkeys(named[column_key(name)] for name in columns.inputs))
    label = named[column_key(columns.label)] if columns.label else None
    if label in inputs:
        raise EvhError(f"--input and --label name the same column{_GIVES_AWAY}", _NAME_TWO)
    id_column = named.get(column_key(columns.id)) if columns.id else None
    optional = ["id"] if columns.id is None and "id" not in named else []
    id_column = "id" if optional else id_column
    kept = {column_key(name) for name in also_fields}
    spent = {name for name in [*named.values(), *optional] if column_key(name) not in kept}
    items = []
    texts = [*named.values(), *optional]
    field_paths = [name for name in also_fields if holders(name) and column_key(name) not in named]
    for warning in missing_shards([path]):
        warner(reading)(warning)
    with open_table(
        path,
        required=named.values(),
        optional=[*optional, *field_paths],
        texts=texts,
        verbatim=verbatim,
        **reading,
    ) as table:
        for line, row in _with_parts(table, named.values(), field_paths, inputs, label):
            if all(_is_blank(row.get(name)) for name in inputs):
                problem = f"the input, in the column `{inputs[0]}`, is blank"
                raise EvhError(problem, "Fill it in, or remove the row.", file=str(path), line=line)
            fields = {name: cell for name, cell in row.items() if name not in spent}
            item = Item(
                as_text(row.get(id_column)).strip() if id_column else "",
                row[inputs[0]] if len(inputs) == 1 else {name: row.get(name) for name in inputs},
                fields if verbatim or table.is_json else trimmed_fields(fields),
                labels=labels_in(row.get(label)) if label else (),
                label_cell=row.get(label) if label else None,
                file=table.file,
                line=line,
                marks=table.marks,
            )
            items.append(item)
    if not items:
        remedy = "Put a row below it for each item."
        raise EvhError("this table has a header and no rows", remedy, file=str(path), line=1)
    if label and not any(item.labels for item in items):
        remedy = "Fill it in, or leave out --label."
        raise EvhError(f"the column `{label}` holds no label at all", remedy, file=str(path))
    return with_content_ids(items)


def _with_parts(
    table: Table,
    names: Collection[str],
    field_paths: Collection[str],
    inputs: Collection[str],
    label: str | None,
) -> Iterable[Row]:
    """Return the rows, with each part that a dotted path names moved to a column of that name."""
    paths = [name for name in (*names, *field_paths) if holders(name)]
    if not paths:
        return table
    rows, unmet = [], dict.fromkeys(name for name in names if holders(name))
    for line, row in table:
        try:
            parts = {name: part_of(row, name, is_json=table.is_json) for name in names}
            parts |= {name: part_of(row, name, is_json=True) for name in field_paths}
            _refuse_given_answer([parts[name] for name in inputs], parts.get(label or ""))
        except EvhError as error:
            error.file, error.line = table.file, line
            raise
        cells = dict(row)
        for name in paths:
            if name not in row and ((part := parts[name]) or name in names):
                # Inputs may be kept out of git, where fields are not.
                take_out(cells, name, part.with_whole_lists() if part and name in inputs else part)
        # A column that is read whole, as well as in part, stays whole.
        cells |= {name: part.value for name, part in parts.items() if part}
        unmet = {name: None for name in unmet if not parts[name]}
        rows.append((line, cells))
    if rows and unmet:
        raise no_such_part(next(iter(unmet)), row, table.file)
    return rows


def _refuse_given_answer(inputs: Iterable[Part | None], label: Part | None) -> None:
    if label and any(part and part.holds(label) for part in inputs):
        raise EvhError(f"--label names a part of the input{_GIVES_AWAY}", _NAME_TWO)


def _spellings(columns: ItemColumns) -> dict[str, str]:
    """Choose one spelling for each column, however many flags name it."""
    names = [*columns.inputs, *filter(None, [columns.id, columns.label])]
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(column_key(name), name)
    return spellings


def _is_blank(cell: JsonValue) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
