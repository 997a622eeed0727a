"""The sidecar's side of sync."""

from pillion.core.home import Home
from pillion.dialog.connections import Connections
from pillion.dialog.models import Models
from pillion.rules.personal import PersonalRules


class RulesSync:
    def __init__(self, home: Home, personal: PersonalRules, models: Models, connections: Connections) -> None:
        pass

    def tick(self) -> None:
        """Called a few times a second while the preference ("sync", "automatic") is on. Never blocks."""

    async def close(self) -> None:
        pass
