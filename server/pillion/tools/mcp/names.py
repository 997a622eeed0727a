"""The names that models see. They follow from the config alone, so no order of starting can change them."""

import re
from collections.abc import Iterable

from pillion.core.text import sha256
from pillion.tools.schemas import VALID_NAME

_NAME_LENGTH, _SERVER_LENGTH = 64, 40


def _plain(text: str) -> str:
    return re.sub("[^A-Za-z0-9_-]+", "_", text).strip("_")


def prefix(server: str) -> str:
    if not VALID_NAME.fullmatch(server) or len(server) > _SERVER_LENGTH:
        server = f"{_plain(server)[:20]}-{sha256(server)[:6]}".lstrip("-")
    return f"mcp__{server}__"


def own_name(server: str, tool: str) -> str:
    return f"mcp__{server}__{tool}"


def tool_name(server: str, tool: str, servers: Iterable[str]) -> str:
    """`mcp__server__tool` where that is valid, and cannot be read as a tool of a server with a longer name."""
    name = own_name(server, tool)
    rivals = (other for other in servers if len(other) > len(server))
    if VALID_NAME.fullmatch(name) and not any(name.startswith(own_name(other, "")) for other in rivals):
        return name
    ending = f"_{sha256(f'{len(server)} {server} {tool}')[:8]}"
    return (prefix(server) + _plain(tool))[: _NAME_LENGTH - len(ending)] + ending


def may_own(server: str, name: str) -> bool:
    return name.startswith((prefix(server), own_name(server, "")))
