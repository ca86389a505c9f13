"""Collects all that a project's public surfaces give, as bytes for the marker tests to search.

A question is a set of arguments. Each MCP tool and each method of the Python API is called with
those of a question's arguments that it takes, so one that is added is searched like the others.
"""

import asyncio
import inspect
import json
import urllib.request

from mcp import Client, StdioServerParameters, stdio_client

from evaluation_harness import EvhError, open_project
from evaluation_harness.cli.main import main
from evaluation_harness.cli.table import COMMANDS
from support.workspace import EVH

PUBLIC = {"EVH_PUBLIC": "1"}
SERVERS = ("mcp", "catalog-serve")
PUBLIC_COMMANDS = [name for name, one in COMMANDS.items() if one.public and name not in SERVERS]
_FOLDERS = {"catalog": "site", "copy-data": "copy"}
# Each format, and its environment. Markdown is public whatever the environment says.
_FORMATS = {"--json": PUBLIC, "--markdown": {}}


def options_of(command):
    return {option for one in main.get_command(None, command).params for option in one.opts}


def folder_bytes(project, name):
    return b"\n".join(path.encode() + data for path, data in project.files(name).items())


def through_command(project, name, lines):
    """What a command prints for each of these lines, in each of its formats, and what it writes."""
    forms = {"": PUBLIC} | {form: env for form, env in _FORMATS.items() if form in options_of(name)}
    runs = [
        project.evh(f"{name} {words} {form}", code=None, env=env)
        for words in lines
        for form, env in forms.items()
    ]
    assert any(run.returncode != 2 for run in runs), runs[0].stderr
    written = folder_bytes(project, _FOLDERS[name]) if name in _FOLDERS else b""
    return "".join(run.stdout + run.stderr for run in runs).encode() + written


def through_mcp(project, questions):
    async def ask():
        command = StdioServerParameters(
            command=EVH[0], args=[*EVH[1:], "--project", str(project.root), "mcp"]
        )
        async with Client(stdio_client(command)) as client:
            for tool in (await client.list_tools()).tools:
                schema = tool.input_schema
                calls = _fitting(questions, schema["properties"], schema.get("required", ()))
                replies = [await client.call_tool(tool.name, arguments) for arguments in calls]
                assert not all(reply.is_error for reply in replies), f"No question fits {tool.name}"
                yield "".join(reply.model_dump_json() for reply in replies)

    async def gather():
        return "".join([reply async for reply in ask()]).encode()

    return asyncio.run(gather())


def through_api(project, questions):
    """The API's arguments are the tools' own, without `_id`. `run` returns what `goal` does."""
    questions = [{key.removesuffix("_id"): one for key, one in q.items()} for q in questions]
    opened, said = open_project(project.root, public=True), []
    for name in (name for name in dir(opened) if not name.startswith("_") and name != "run"):
        method, replies = getattr(opened, name), []
        takes = inspect.signature(method).parameters
        needs = {key for key, one in takes.items() if one.default is one.empty}
        for arguments in _fitting(questions, takes, needs):
            try:
                replies.append(json.dumps(method(**arguments)))
            except EvhError as error:
                said.append(str(error))
        assert replies, f"No question fits {name}"
        said += replies
    return "".join(said).encode()


def through_preview(project):
    with project.process.start("catalog-serve", "--port", "0") as server:
        try:
            address = next(line for line in server.stdout if "http://" in line).split()[1]
            paths = json.load(urllib.request.urlopen(f"{address}api/manifest.json"))["files"]
            return b"".join(urllib.request.urlopen(address + path).read() for path in paths)
        finally:
            server.kill()


def _fitting(questions, takes, needs):
    """The different sets of arguments that these questions give to one tool or method."""
    fit = (question for question in questions if question.keys() >= set(needs))
    calls = ({key: one for key, one in question.items() if key in takes} for question in fit)
    return list({repr(arguments): arguments for arguments in calls}.values())
