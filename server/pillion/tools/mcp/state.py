"""What is known of a server without the SDK."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.trust import Texts
from pillion.tools.schemas import for_models
from pillion_protocol.base import Json

LISTING_TOPIC, RESTART_TOPIC = "mcp-listing", "mcp-restart"
READER = "read_mcp_resource"


@dataclass
class Sources:
    """Everything that decides which servers run. While it compares equal, nothing needs parsing again."""

    home: Path
    roots: Sequence[Path]
    home_files: Texts
    from_client: Json
    # For each root that has a config: its texts, and whether they are trusted.
    workspace_files: list[tuple[Path, Texts, bool]] = field(default_factory=list)
    # The user's switches for a workspace's servers, whose files Pillion does not write.
    switches: Json = field(default_factory=dict)


@dataclass
class Listing:
    """Making one checks every schema, so do it on a thread."""

    # As the server sent them.
    tools: list[Any]
    prompts: list[Json]
    instructions: str = ""
    has_resources: bool = False
    # Why a tool cannot be used, by its place in `tools`.
    faults: dict[int, str] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        self.faults = {place: fault for place, listed in enumerate(self.tools) if (fault := _fault(listed))}

    def stored(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "faults"}


def schema_of(listed: Json) -> Json:
    return listed.get("inputSchema") or {"type": "object", "properties": {}}


def _fault(listed: object) -> str | None:
    if not (isinstance(listed, dict) and isinstance(name := listed.get("name"), str) and name):
        return tr("it has no name")
    try:
        for_models(schema_of(listed))
    except InvalidInput as error:
        return str(error)
    return None
