"""Tools that the editor registers and runs itself."""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial

from pydantic import ValidationError

from pillion.core.client import Client
from pillion.core.errors import InvalidInput, PillionError, describe_invalid
from pillion.core.language import tr
from pillion.core.tool import Tool
from pillion.core.turn import Turn
from pillion.tools.schemas import check_name, for_models
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolSpec
from pillion_protocol.tools import CallToolParams, ToolResult

MAX_TOOLS = 2000
ANSWER_SECONDS = 10 * 60


class ClientTools:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._tools: list[Tool] = []

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def replace(self, specs: Sequence[ToolSpec], taken: Collection[str]) -> None:
        """All or nothing."""
        if len(specs) > MAX_TOOLS:
            raise InvalidInput(tr("A client may register {max_tools} tools.", max_tools=MAX_TOOLS))
        tools: dict[str, Tool] = {}
        for spec in specs:
            name = spec.name
            check_name(name)
            if name in taken or name in tools:
                raise InvalidInput(tr("There is a tool named {name} already.", name=name))
            try:
                for_models(spec.input_schema)
            except InvalidInput as error:
                raise InvalidInput(tr("Cannot register {name}: {error}.", name=name, error=error)) from None
            tools[name] = Tool(name, spec.description, spec.input_schema, partial(self._run, name), source="client")
        self._tools = list(tools.values())

    async def _run(self, name: str, arguments: Json, turn: Turn | None) -> ToolResult:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                answer = await self._client.request("runClientTool", CallToolParams(name=name, arguments=arguments))
            return ToolResult(text=answer) if isinstance(answer, str) else ToolResult.model_validate(answer or {})
        except TimeoutError:
            raise PillionError(f"The editor did not answer within {ANSWER_SECONDS} s.") from None
        except ValidationError as error:
            raise PillionError(f"The editor's answer is not a tool result: {describe_invalid(error)}.") from None
