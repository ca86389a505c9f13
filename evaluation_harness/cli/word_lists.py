"""Let a repeatable option take several words at once, which click alone does not allow."""

from __future__ import annotations

import click


class WordList(click.Option):
    """An option for which `--flag a b` means `--flag a --flag b`, in a `CommandWithWordLists`."""


class CommandWithWordLists(click.Command):
    """A command that expands its `WordList` options before parsing.

    It must have no positional arguments, since the extra words could belong to those.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.params if isinstance(param, click.Option)]
        valued = {name: one for one in options if not one.is_flag for name in one.opts}
        spelt: list[str] = []
        flag, is_value = "", False
        for word in args:
            if is_value:
                is_value = False
            elif word.startswith("-"):
                flag, is_value = word.partition("=")[0], word in valued
            elif isinstance(valued.get(flag), WordList):
                spelt.append(flag)
            spelt.append(word)
        return super().parse_args(ctx, spelt)
