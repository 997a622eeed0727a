"""What is known of a server without the SDK."""

from dataclasses import dataclass, field
from typing import Any

from pillion_protocol.base import Json

LISTING_TOPIC, RESTART_TOPIC = "mcp-listing", "mcp-restart"


@dataclass
class Listing:
    """Tools are as the server sent them, unchecked."""

    tools: list[Any] = field(default_factory=list)
    prompts: list[Json] = field(default_factory=list)
