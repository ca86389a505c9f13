"""The `mcp` command, which starts the MCP server."""

from __future__ import annotations

from importlib.util import find_spec

import click

from evaluation_harness.cli.context import open_project
from evaluation_harness.cli.main import become_public
from evaluation_harness.errors import EvhError


@click.command()
def mcp() -> None:
    """Serve the project's public results to an agent over MCP, on standard input and output.

    The server is read-only.
    """
    become_public()
    project = open_project()
    if find_spec("mcp") is None:
        raise EvhError("this needs the `mcp` extra", "Run: pip install 'mcp>=2,<3'")
    from evaluation_harness.mcp_server import build_server

    build_server(project.root).run()
