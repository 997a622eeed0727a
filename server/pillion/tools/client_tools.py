"""Tools that the editor registers and runs itself."""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial

from pydantic import ValidationError

from pillion.core.client import Client
from pillion.core.errors import InvalidInput, PillionError, describe_invalid
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.core.tool import Outcome, Plan, Tool
from pillion.core.turn import Turn
from pillion.tools.schemas import check_name, for_models
from pillion_protocol.base import Json
from pillion_protocol.tools import ClientTool, RunClientToolParams, ToolResult

MAX_TOOLS = 2000
ANSWER_SECONDS = 10 * 60
NAMELESS = "\0"


class ClientTools:
    def __init__(self, client: Client, client_name: str) -> None:
        self._client_name = client_name
        self._client = client
        self._tools: list[Tool] = []

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def replace(self, specs: Sequence[ClientTool], taken: Collection[str]) -> None:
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
            tools[name] = Tool(
                name,
                spec.description,
                spec.input_schema,
                prepare=partial(self._prepare, spec),
                source="client",
                # Only its definition tells the tool of one nameless client from another's.
                identity=self._client_name or NAMELESS + sha256(spec.model_dump_json()),
            )
        self._tools = list(tools.values())

    async def _prepare(self, spec: ClientTool, arguments: Json, turn: Turn | None) -> Plan:
        call = RunClientToolParams(name=spec.name, arguments=arguments)
        if turn:
            call.conversation_id, call.id = turn.context.conversation_id, turn.call_id

        async def execute() -> Outcome:
            return Outcome.of(await self._run(call))

        return Plan(execute, "nothing" if spec.read_only else "other", spec.approval or "ask")

    async def _run(self, call: RunClientToolParams) -> ToolResult:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                answer = await self._client.request("runClientTool", call)
            fields = {"text": answer} if isinstance(answer, str) else answer or {}
            return ToolResult.model_validate(fields)
        except TimeoutError:
            raise PillionError(f"The editor did not answer within {ANSWER_SECONDS} s.") from None
        except ValidationError as error:
            raise PillionError(
                f"The tool ran, but its answer is not a tool result: {describe_invalid(error)}"
            ) from None
