"""Print text, tables and JSON. Results go to stdout, and progress and warnings to stderr."""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import click

from evaluation_harness.store.conditions import value_text
from evaluation_harness.views.privacy.text import NOT_IN_COPY, NOT_IN_COPY_WORDS, Guarded, Withheld

# Control characters, and the Unicode marks that break a line or change the text's direction.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNBOUNDED_WIDTH = 10_000
_NARROWEST_COLUMN = 8
_BETWEEN_COLUMNS = 3


def printable(text: str) -> str:
    """Escape the control characters in `text`, so that data cannot control the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def withheld_words(category: str) -> str:
    is_lacking = category == NOT_IN_COPY.category
    return f"({NOT_IN_COPY_WORDS})" if is_lacking else f"(withheld: {category})"


def brief(guarded: Guarded[Any], most: int | None = 80) -> str:
    """Shorten guarded text to one line, or keep it whole if `most` is None.

    Withheld text gives a note of why it is withheld.
    """
    if isinstance(guarded, Withheld):
        return withheld_words(guarded.category)
    text = value_text(guarded.value)
    if most is None:
        return text
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False).encode())


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Collection[str] = (),
    unbroken: Sequence[str] = (),
) -> None:
    """Print a table that wraps to a terminal's width, or keeps each row on one line in a pipe.

    The `unbroken` columns do not wrap, as long as that leaves room for the others.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        heading = Text(printable(column))
        table.add_column(heading, justify="right" if column in right else "left", overflow="fold")
    cells = [[Text(printable("" if cell is None else str(cell))) for cell in row] for row in rows]
    for row in cells:
        table.add_row(*row)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNBOUNDED_WIDTH
    room = width - len(columns) * (_NARROWEST_COLUMN + _BETWEEN_COLUMNS)
    for at in map(columns.index, unbroken):
        widest = max([len(columns[at]), *(row[at].cell_len for row in cells)])
        if (more := widest - _NARROWEST_COLUMN) <= room:
            table.columns[at].no_wrap, room = True, room - more
    Console(width=width).print(table)
