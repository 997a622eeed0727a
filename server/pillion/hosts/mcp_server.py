"""The record tools, and on request the personal rules, for any other MCP assistant."""

from pathlib import Path
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from pillion.app.application import App
from pillion.core import front_matter
from pillion.core.errors import NotFound, PillionError
from pillion.core.files import read_text
from pillion.core.language import tr
from pillion.core.logs import log_crash
from pillion.core.tool import Outcome, Tool
from pillion.records.catalogue import BY_NAME
from pillion.records.provider import SKILL_FOLDER
from pillion_protocol import __version__

RULES_URI = "pillion://rules/personal"
_MARKDOWN = "text/markdown"

Context = ServerRequestContext[Any]


class _Records:
    """The other assistant asks for approvals in its own way, so the flag alone decides what may be called."""

    def __init__(self, app: App, *, allow_changes: bool) -> None:
        self._app = app
        self._allow_changes = allow_changes

    def _offered(self) -> dict[str, Tool]:
        tools = self._app.records.tools()
        return {tool.name: tool for tool in tools if self._allow_changes or BY_NAME[tool.name].access != "change"}

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in self._offered().values()])

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await (await self._find(params.name).plan(params.arguments or {}, None)).execute()
        except PillionError as error:
            result = Outcome.of_error(error)
        except Exception as error:
            log_crash(params.name, error)
            raise MCPError(types.INTERNAL_ERROR, f"The tool failed with {type(error).__name__}.") from None
        content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
        return types.CallToolResult(content=content, structured_content=result.data, is_error=result.is_error)

    def _find(self, name: str) -> Tool:
        if tool := self._offered().get(name):
            return tool
        if name in BY_NAME and BY_NAME[name].access == "change":
            raise NotFound(tr("{name} needs `pillion mcp-server --allow-changes`.", name=name))
        raise NotFound(tr("There is no tool named {name}.", name=name[:200]))


def _described(tool: Tool) -> types.Tool:
    access = BY_NAME[tool.name].access
    hints = types.ToolAnnotations(
        read_only_hint=access == "read", destructive_hint=access == "change", open_world_hint=False
    )
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema, annotations=hints)


class _Rules:
    """The file and its switch are read for every request."""

    def __init__(self, app: App) -> None:
        self._app = app

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        resource = types.Resource(
            uri=RULES_URI,
            name="personal-rules",
            description="How the user wants an assistant to behave.",
            mime_type=_MARKDOWN,
        )
        is_on = "global" not in self._app.personal_rules.switched_off()
        return types.ListResourcesResult(resources=[resource] if is_on else [])

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != RULES_URI:
            raise MCPError(types.INVALID_PARAMS, tr("There is no such resource."))
        try:
            rules = self._app.personal_rules.get()
        except PillionError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        if not rules.enabled:
            raise MCPError(types.INVALID_PARAMS, tr("The personal rules are switched off."))
        if rules.problem:
            raise MCPError(types.INTERNAL_ERROR, rules.problem)
        contents = types.TextResourceContents(uri=RULES_URI, mime_type=_MARKDOWN, text=rules.content)
        return types.ReadResourceResult(contents=[contents])


def _instructions() -> str:
    """The built-in skill's prompt, without its front matter."""
    return front_matter.parse(read_text(SKILL_FOLDER / "SKILL.md")).body.strip()


async def serve(home: Path, *, allow_changes: bool, share_rules: bool) -> None:
    app = App(home)
    records, rules = _Records(app, allow_changes=allow_changes), _Rules(app)
    server = Server(
        "pillion",
        version=__version__,
        instructions=_instructions(),
        on_list_tools=records.list_tools,
        on_call_tool=records.call_tool,
        on_list_resources=rules.list_resources if share_rules else None,
        on_read_resource=rules.read_resource if share_rules else None,
    )
    try:
        await app.start_watching()
        async with stdio_server() as (read_stream, write_stream):
            await server.run(read_stream, write_stream, server.create_initialization_options())
    finally:
        await app.close()
