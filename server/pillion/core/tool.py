"""The one door by which anything becomes a tool: built-in, local, the client's or MCP."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from pillion.core.turn import Turn
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult, ToolSource


@dataclass(frozen=True)
class Review:
    """What a call by the model needs before it runs.

    free: nothing. ask: the user's word, unless settings or an earlier `always` give it.
    askUnlessAllowed: the same, but an earlier `always` does not count. alwaysAsk: the user's word, every time.
    """

    need: Literal["free", "ask", "askUnlessAllowed", "alwaysAsk"]
    diff: str | None = None
    reason: str | None = None


async def runs_freely(arguments: Json, turn: Turn) -> Review:
    return Review("free")


async def asks_first(arguments: Json, turn: Turn) -> Review:
    return Review("ask")


@dataclass(frozen=True)
class Tool:
    """`run` and `review` get validated arguments and may raise PillionError, which becomes an error result."""

    name: str
    description: str
    input_schema: Json
    # The turn is None when the user makes the call through `callTool`.
    run: Callable[[Json, Turn | None], Awaitable[ToolResult]]
    review: Callable[[Json, Turn], Awaitable[Review]] = asks_first
    source: ToolSource = "builtin"
    # A tool with nothing to work on in this turn is not offered, which keeps the request small.
    is_useful: Callable[[Turn], bool] = lambda turn: True
    # Calls of a round run side by side, but those that change something run in the model's order.
    changes_things: bool = False
    # Such a tool is given any JSON object, and words its own faults.
    checks_arguments: bool = False


class ToolProvider(Protocol):
    def tools(self) -> Sequence[Tool]:
        """Called before every round: it must be quick, and must not raise."""
