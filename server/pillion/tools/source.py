"""What the registry asks of a provider whose tools come from outside Pillion, and may be late or broken."""

from collections.abc import Sequence

from pillion.core.tool import Tool


class OutsideSource:
    def tools(self) -> Sequence[Tool]:
        raise NotImplementedError

    def problems(self) -> Sequence[str]:
        """One sentence, for people, about each part that was missing from the last `tools()`."""
        return ()

    async def wait_for(self, name: str) -> None:
        """Return once a tool of this name has arrived or cannot come. Raises PillionError to say why not."""
