"""What the registry asks of a provider whose tools come from outside Pillion, and may be late or broken."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pillion.core.tool import Tool


@dataclass(frozen=True)
class McpTool(Tool):
    """`own_name` is `mcp__server__tool` even where that is not valid for models."""

    own_name: str = ""
    # Those of each server that it reaches, by the server's name.
    instructions: tuple[tuple[str, str], ...] = ()


def spellings(tool: Tool) -> tuple[str, ...]:
    """The names by which `deny` and a skill's required tools know it."""
    return (tool.name, tool.own_name) if isinstance(tool, McpTool) else (tool.name,)


class OutsideSource(ABC):
    @abstractmethod
    def tools(self) -> Sequence[Tool]: ...

    @abstractmethod
    def problems(self) -> Sequence[str]:
        """One sentence, for people, about each part that was missing from the last `tools()`."""

    async def update(self) -> None:  # noqa: B027
        """Called on the event loop before `tools()` is called on a thread."""

    async def claim(self, name: str) -> Tool | None:
        """For a name that only this source can have: its tool, once that has arrived. May raise to say why not."""
        return None
