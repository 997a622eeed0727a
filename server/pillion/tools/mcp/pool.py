"""The running MCP servers of this process, which its sessions share."""

from pillion.core.home import Home


class McpPool:
    def __init__(self, home: Home) -> None:
        self._home = home

    async def close(self) -> None:
        pass
