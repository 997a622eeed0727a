"""What is known of a server without the SDK."""

from dataclasses import dataclass, field
from typing import Any

from pillion.core.errors import NotConfigured, PillionError
from pillion_protocol.base import Json

LISTING_TOPIC, RESTART_TOPIC = "mcp-listing", "mcp-restart"


@dataclass
class Listing:
    """Tools are as the server sent them, unchecked."""

    tools: list[Any] = field(default_factory=list)
    prompts: list[Json] = field(default_factory=list)


class SignInNeeded(NotConfigured):
    pass


class SessionLost(PillionError):
    """The server has forgotten the connection, and did not run the request."""
