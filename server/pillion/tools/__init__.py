"""One registry for built-in, local, client and MCP tools, and the approvals that guard them."""
