"""A tool that the application runs itself."""

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from pillion_client.connection import log, settled
from pillion_protocol.base import Json
from pillion_protocol.tools import ClientTool, RunClientToolParams, ToolResult


@dataclass(frozen=True)
class HostTool:
    """`run` gets a call whose arguments fit the schema. What it raises goes to the model as an error result."""

    name: str
    description: str
    run: Callable[[RunClientToolParams], str | ToolResult | Awaitable[str | ToolResult]]
    input_schema: Json = field(default_factory=lambda: {"type": "object", "properties": {}})
    _: KW_ONLY
    approval: Literal["never", "ask", "everyTime"] = "ask"
    # It changes nothing, so it may run in plan mode.
    read_only: bool = False

    def spec(self) -> ClientTool:
        return ClientTool(
            name=self.name,
            description=self.description,
            input_schema=self.input_schema,
            approval=self.approval,
            read_only=self.read_only,
        )

    async def result(self, call: RunClientToolParams) -> str | ToolResult:
        try:
            return await settled(self.run(call))
        except Exception as error:
            log.debug("The tool %s failed.", self.name, exc_info=True)
            return ToolResult(is_error=True, text=f"{type(error).__name__}: {error}")
