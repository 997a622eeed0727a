"""`pillion mcp-server`, through the official client."""

import os
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support.records import Records, addressed, ids
from tests.support.sidecar import PILLION

CHANGING = {
    *("update_task", "complete_task", "update_blog_post", "update_personal_record"),
    *("delete_personal_record", "undo_personal_change", "unlink_personal_records"),
}


def connect(*flags, **options):
    arguments = [*PILLION[1:], "mcp-server", *flags]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)), **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_records_and_searches_but_changes_nothing_by_default(sidecar, mode):
    async with connect(mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert (len(tools), tools.keys() & CHANGING) == (19, set())
        assert tools["search_personal_data"].annotations.read_only_hint
        assert client.server_capabilities.resources is None
        task = (await client.call_tool("create_task", {"title": "检查博客的 HTTPS 证书"})).structured_content
        found = await client.call_tool("search_personal_data", {"text": "博客证书"})
        assert found.structured_content["hits"][0]["row"] == task["row"]
        assert ids(task)[0] in found.content[0].text
        refused = await client.call_tool("delete_personal_record", addressed(task))
        assert refused.is_error
        assert "--allow-changes" in refused.content[0].text
        for arguments in ({}, {"title": 5}, {"title": "x", "colour": "red"}):
            assert (await client.call_tool("create_task", arguments)).structured_content["kind"] == "invalid"
    assert Records.of(sidecar).get(task) == task


async def test_changes_and_rules_on_request(sidecar):
    sidecar.call("saveRules", content="Answer in French.")
    async with connect("--allow-changes", "--share-rules") as client:
        assert {tool.name for tool in (await client.list_tools()).tools} >= CHANGING
        idea = (await client.call_tool("create_idea", {"title": "x"})).structured_content
        assert not (await client.call_tool("delete_personal_record", addressed(idea))).is_error
        assert (await client.call_tool("undo_personal_change", {})).structured_content["row"] == idea["row"]
        [resource] = (await client.list_resources()).resources
        assert (await client.read_resource(resource.uri)).contents[0].text == "Answer in French."
        sidecar.call("toggleRules", enabled=False)
        assert (await client.list_resources()).resources == []
        with pytest.raises(MCPError, match="switched off"):
            await client.read_resource(resource.uri)
