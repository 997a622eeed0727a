"""What the client has declared that it can do."""

from pillion_protocol.base import Json


def supports(capabilities: Json, group: str, name: str) -> bool:
    """A capability is `true` or an object, which may be empty."""
    offered = capabilities.get(group)
    return isinstance(offered, dict) and offered.get(name) not in (None, False)
