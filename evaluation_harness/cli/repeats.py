"""Refuse a single-valued option that is given two different values. Click would keep the last."""

from __future__ import annotations

from collections.abc import Sequence

import click


def refuse_repeats(context: click.Context, words: Sequence[str]) -> None:
    """Fail with a usage error if an option that takes one value is given different ones.

    `words` are the unparsed arguments of the context's command.
    """
    options = [param for param in context.command.params if isinstance(param, click.Option)]
    # The same flags, each of which keeps every value that it is given.
    collecting = click.Command(None, params=list(map(_collecting, options)), add_help_option=False)
    given = collecting.make_context(
        None,
        list(words),
        resilient_parsing=True,
        ignore_unknown_options=True,
        allow_interspersed_args=context.allow_interspersed_args,
    ).params
    for option in options:
        values = given.get(option.name or "") or ()
        if option.multiple or option.is_flag or len(values) < 2:
            continue
        if len({repr(option.type(value, option, context)) for value in values}) > 1:
            flag = option.opts[0]
            context.fail(f"{flag} takes one value, and was given different ones. Give it once.")


def _collecting(option: click.Option) -> click.Option:
    names = [*option.opts, option.name or ""]
    return click.Option(names, is_flag=option.is_flag, multiple=not option.is_flag)
