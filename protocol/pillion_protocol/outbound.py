"""What the sidecar sends of its own accord, beside LSP's own messages."""

from typing import Any

from pillion_protocol.base import Empty, Model
from pillion_protocol.events import ChatEvent
from pillion_protocol.mcp import McpServerList
from pillion_protocol.rules import Rules
from pillion_protocol.tools import Approval, ApproveToolCallParams, CallToolParams, ToolResult

# Method: the model or union of its params, and what it means.
NOTIFICATIONS: dict[str, tuple[Any, str]] = {
    "chatEvent": (ChatEvent, "Part of a running turn."),
    "rulesChanged": (Rules, "The text or switch of a scope has changed, in any window or by hand."),
    "conversationsChanged": (Empty, "A conversation was added, continued or deleted, in any window."),
    "mcpServersChanged": (McpServerList, "A server's status or tools have changed."),
}

# Method: params, result, and what it means.
REQUESTS: dict[str, tuple[type[Model], type[Model], str]] = {
    "approveToolCall": (ApproveToolCallParams, Approval, "Ask the user whether a call may run. An error denies."),
    "runClientTool": (CallToolParams, ToolResult, "Run a tool that the client registered."),
}
