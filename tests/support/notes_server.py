"""A small MCP server on stdio, built with the official SDK."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")


@server.tool()
def find_note(words: str) -> str:
    """Find the notes that hold these words."""
    return f"One note holds {words}."


if __name__ == "__main__":
    server.run()
