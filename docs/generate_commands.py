"""Print docs/reference/commands.md, which is generated from the commands' own help text."""

import click

from evaluation_harness.cli.main import main
from evaluation_harness.cli.table import COMMANDS

INTRODUCTION = """# Commands

This page holds the `--help` text of every command. `make docs` generates it, so do not edit it by
hand. The [glossary](glossary.md) defines the terms that it uses.

- `evh` looks for its project in the working directory and then in each folder above it. To name
  the project instead, write `evh --project DIR COMMAND`.
- With `--json`, standard output holds only the JSON.
- A command that is given bad input exits with code 2."""


def reference() -> str:
    root = click.Context(main, info_name="evh", terminal_width=100, max_content_width=100)
    parts, topic = [INTRODUCTION], ""
    for name, entry in COMMANDS.items():
        command = main.get_command(root, name)
        assert command is not None
        parts += [f"## {entry.topic}"] * (entry.topic != topic)
        topic, context = entry.topic, click.Context(command, root, name)
        parts.append(f"### {name}\n\n```text\n{command.get_help(context)}\n```")
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(reference())
