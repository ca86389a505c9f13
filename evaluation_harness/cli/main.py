"""The entry point of `evh`: it loads a command's module on demand, and reports its errors."""

from __future__ import annotations

import gc
import io
import sys
from contextlib import nullcontext
from importlib import import_module
from typing import Any

import click

from evaluation_harness.cli.process import keep_imports_from_collector, whole_program
from evaluation_harness.cli.repeats import refuse_repeats
from evaluation_harness.cli.table import COMMANDS
from evaluation_harness.environment import is_public_environment
from evaluation_harness.errors import EvhError

BAD_INPUT = 2
_PUBLIC = "evh.public"


def is_public() -> bool:
    """Whether output is limited to what may be published, by the command or by EVH_PUBLIC."""
    if (context := click.get_current_context(silent=True)) and context.meta.get(_PUBLIC):
        return True
    return is_public_environment()


def become_public() -> None:
    """Limit this command's output, including its errors, to what may be published."""
    click.get_current_context().meta[_PUBLIC] = True


class _Commands(click.Group):
    """The group of all commands, which are listed from `COMMANDS` and imported only when run."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run `evh` as a program. Code that runs a command in-process calls `main` instead."""
        is_whole_program = kwargs.get("standalone_mode", True) and not (args or "args" in kwargs)
        with whole_program() if is_whole_program else nullcontext():
            return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"evaluation_harness.{COMMANDS[cmd_name].module}")
        keep_imports_from_collector()
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from evaluation_harness.text.spelling import suggest

            ctx.fail(f"No such command {args[0]!r}. {suggest(args[0], COMMANDS)}")
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for topic in dict.fromkeys(command.topic for command in COMMANDS.values()):
            rows = [(n.ljust(width), c.summary) for n, c in COMMANDS.items() if c.topic == topic]
            with formatter.section(topic):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        # Commands build many rows and few cycles, so collecting as often as usual wastes time.
        gc.set_threshold(50_000)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except EvhError as error:
            _fail(ctx, error)
        except BrokenPipeError:
            raise
        except OSError as error:
            problem = (
                f"a file could not be read or written: {error.strerror or type(error).__name__}"
            )
            remedy = "Put that right and run the command again."
            _fail(ctx, EvhError(problem, remedy, detail=str(error.filename or "")))
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            if not is_public():
                raise
            # A traceback quotes values and local paths.
            problem = f"evh itself failed, with {type(error).__name__}"
            _fail(ctx, EvhError(problem, "Run the command without EVH_PUBLIC to see why."))
        return None


def _fail(ctx: click.Context, error: EvhError) -> None:
    from evaluation_harness.cli.terminal import printable

    print(f"Error: {printable(error.describe(with_detail=not is_public()))}", file=sys.stderr)
    ctx.exit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--project",
    metavar="DIR",
    help="The project's folder.  [default: the nearest at or above this one]",
)
@click.version_option(package_name="evaluation-harness", prog_name="evh")
def main(project: str | None) -> None:
    """Turn production records into one defensible recommendation for each goal."""
