"""An MCP server on the official SDK, with instructions, resources, images, questions and a growing list."""

import base64

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp_types import CallToolResult, ElicitRequest, ElicitRequestFormParams, InputRequiredResult, TextContent

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
server = MCPServer("shop", instructions="Look at the menu before you order.")


@server.resource("shop://menu", description="What is on offer")
def menu() -> str:
    return "Tea, 3 coins."


@server.resource("shop://orders/{number}")
def order(number: str) -> str:
    return f"Order {number} is late."


@server.tool()
def stock() -> CallToolResult:
    return CallToolResult(content=[TextContent(text="One kind is in stock.")], structured_content={"tea": 12})


@server.tool()
def total(prices: list[int], rounded: bool = False, note: str = "none") -> str:
    return f"{sum(prices)} {rounded} {note}"


@server.tool()
def photo() -> Image:
    return Image(data=base64.b64decode(PNG), format="jpeg")


@server.tool()
async def ask(schema: dict, context: Context) -> str:
    answer = await context.session.elicit_form("What will it be?", schema)
    return answer.model_dump_json(exclude_none=True)


@server.tool()
async def visit(url: str, context: Context) -> str:
    return (await context.session.elicit_url("Pay here.", url, "one")).action


@server.tool()
async def ask_in_result(schema: dict, context: Context) -> str | InputRequiredResult:
    """The way of the protocol from 2026 on."""
    if not context.input_responses:
        question = ElicitRequest(params=ElicitRequestFormParams(message="What will it be?", requested_schema=schema))
        return InputRequiredResult(input_requests={"order": question})
    server.add_tool(lambda: "Dessert.", name="dessert")
    await context.notify_tools_changed()
    return f"{context.protocol_version} {context.input_responses['order'].content}"


@server.tool()
async def unlock(context: Context) -> str:
    server.add_tool(lambda: "Dessert.", name="dessert")
    await context.session.send_tool_list_changed()
    return "Unlocked."


if __name__ == "__main__":
    server.run()
