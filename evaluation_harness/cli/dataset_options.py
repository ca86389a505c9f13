"""The options shared by the commands that make a dataset or read a table."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any, get_args

import click

from evaluation_harness.cli.terminal import warn
from evaluation_harness.datasets.options import DatasetOptions
from evaluation_harness.tables.options import Quoting, Reading


class _Text(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A text parameter that must be valid UTF-8, which a shell in another encoding may not send."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            value.encode()
        except UnicodeEncodeError:
            self.fail("it is not valid UTF-8", param, ctx)
        return value


TEXT = _Text()


def tag_pairs(_context: click.Context, _flag: click.Parameter, pairs: tuple[str, ...]) -> object:
    tags: dict[str, str] = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value:
            raise click.BadParameter("write each tag as KEY=VALUE, such as source=desk")
        if tags.setdefault(key, value) != value:
            raise click.BadParameter(f"the tag {key!r} is given two values")
    return tags


date_format_option = click.option(
    "--date-format", metavar="FORMAT", help="How dates are written, such as %d/%m/%Y."
)
decimal_mark_option = click.option(
    "--decimal-mark",
    type=click.Choice([".", ","]),
    help="The decimal mark in numbers.  [default: detected]",
)
public_field_option = click.option(
    "--public-field",
    "public_fields",
    metavar="F",
    multiple=True,
    help="A field whose values may be published. Repeatable.",
)
tag_option = click.option(
    "--tag",
    "tags",
    type=TEXT,
    metavar="KEY=VALUE",
    multiple=True,
    callback=tag_pairs,
    help="A tag for the dataset, which listings can filter by. Repeatable.",
)
_FLAGS = [
    click.option(
        "--fieldset",
        metavar="FS",
        help="Check and type the fields by the field set data/fields/FS.yaml.",
    ),
    click.option(
        "--field",
        "fields",
        metavar="F",
        multiple=True,
        help="A field that the items must have. From a capture, only the named fields are "
        "kept. Repeatable.",
    ),
    public_field_option,
    tag_option,
    click.option(
        "--hide-text", is_flag=True, help="Never publish the dataset's text. This cannot be undone."
    ),
    click.option(
        "--group-by",
        metavar="F",
        help="Treat items with the same value of the field F as one group, not as independent.",
    ),
    click.option(
        "--description", type=TEXT, default="", help="A description of the dataset, in Markdown."
    ),
    date_format_option,
]


def dataset_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for a new dataset to a command, which receives them as `options`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {field.name: arguments.pop(field.name) for field in fields(DatasetOptions)}
        command(**arguments, options=DatasetOptions(**given))

    decorated: Callable[..., None] = with_options
    for flag in reversed(_FLAGS):
        decorated = flag(decorated)
    return decorated


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for reading a table to a command, which receives them as `reading`."""

    @click.option(
        "--delimiter", metavar="CHAR", help="The character between cells.  [default: detected]"
    )
    @click.option(
        "--encoding", metavar="NAME", help="The file's encoding, such as cp1252.  [default: utf-8]"
    )
    @click.option(
        "--quoting",
        type=click.Choice(get_args(Quoting), case_sensitive=False),
        help="Whether quotation marks enclose cells (csv) or are plain text (none).  [default: "
        "detected]",
    )
    @decimal_mark_option
    @click.option(
        "--sheet",
        metavar="NAME",
        help="The sheet of a workbook to read.  [default: the one with the columns needed]",
    )
    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        reading = Reading(
            delimiter=arguments.pop("delimiter"),
            encoding=arguments.pop("encoding"),
            quoting=arguments.pop("quoting"),
            decimal_mark=arguments.pop("decimal_mark"),
            sheet=arguments.pop("sheet"),
            warn=functools.cache(warn),  # A file may be read twice, and each thing is said once.
        )
        command(**arguments, reading=reading)

    return with_reading
