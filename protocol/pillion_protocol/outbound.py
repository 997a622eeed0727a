"""What the sidecar sends of its own accord, beside LSP's own messages."""

from typing import Any

from pillion_protocol.base import Empty, Model
from pillion_protocol.events import ChatEvent
from pillion_protocol.files import Diagnostics, DiagnosticsParams
from pillion_protocol.forms import AskUserParams, UserAnswer
from pillion_protocol.mcp import McpServerList
from pillion_protocol.rules import Rules
from pillion_protocol.tools import Approval, ApproveToolCallParams, RunClientToolParams, ToolResult

# Method: the model or union of its params, and what it means.
NOTIFICATIONS: dict[str, tuple[Any, str]] = {
    "chatEvent": (ChatEvent, "Part of a running turn."),
    "rulesChanged": (Rules, "The text or switch of a scope has changed, in any window or by hand."),
    "ruleListChanged": (Empty, "A rule file's switch, a scope's table or a link has changed, in any window."),
    "conversationsChanged": (Empty, "A conversation was added, continued or deleted, in any window."),
    "mcpServersChanged": (McpServerList, "A server's status or tools have changed."),
}

# Method: params, result, and what it means.
REQUESTS: dict[str, tuple[type[Model], type[Model], str]] = {
    "approveToolCall": (ApproveToolCallParams, Approval, "Ask the user whether a call may run. An error denies."),
    "runClientTool": (RunClientToolParams, ToolResult, "Run a tool that the client registered."),
    "askUser": (AskUserParams, UserAnswer, "Show an MCP server's form. After an error, plain questions are asked."),
    "getDiagnostics": (
        DiagnosticsParams,
        Diagnostics,
        "The editor's errors and warnings for files, before and after a tool changes them. "
        "Sent only to a client with the capability `experimental.pillion.diagnostics`.",
    ),
}
