import asyncio

from mcp import Client, StdioServerParameters, stdio_client

from support.workspace import EVH

TOOLS = {"captures", "datasets", "dataset_items", "labels", "runs", "goals", "compare", "inspect"}


def test_the_sdks_client_reads_pages_of_public_facts_from_another_folder(project, tmp_path):
    project.scores({"a": [1] * 30, "b": [0] * 30}, columns={"team": lambda arm, k: k % 2})
    before = project.files(".")

    async def converse():
        arguments = [*EVH[1:], "--project", str(project.root), "mcp"]
        async with Client(
            stdio_client(StdioServerParameters(command=EVH[0], args=arguments, cwd=tmp_path))
        ) as client:

            async def call(name, **given):
                return (await client.call_tool(name, given)).structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == TOOLS
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert (await call("goals"))["goals"][0]["recommendation"]["arm"] == "a"
            assert (await call("compare", a="a", b="b", goal="g"))["metrics"]["ok"]["wins"] == 30
            for tool, given in (("dataset_items", {"dataset_id": "d"}), ("inspect", {"goal": "g"})):
                first = await call(tool, limit=20, **given)
                rest = await call(tool, offset=first["next_offset"], **given)
                assert [one["item"] for one in first["items"] + rest["items"]] == [
                    f"i{n}" for n in range(30)
                ]
                assert rest["next_offset"] is None
            refused = await client.call_tool("inspect", {"goal": "g", "by": "team"})
            assert refused.is_error
            assert "private" in refused.content[0].text

    asyncio.run(converse())
    assert project.files(".") == before
