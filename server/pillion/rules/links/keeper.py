"""Brings edits that were made past Pillion to the links, while it runs."""

import time

from pillion.rules.personal import PersonalRules
from pillion.rules.personal_files import file_fingerprint

_RETRY_SECONDS = 5


class LinkKeeper:
    """It follows what goes into the links, and not the linked files, so it never writes under somebody's cursor."""

    def __init__(self, personal: PersonalRules) -> None:
        self._personal = personal
        self._sources: object = None
        self._retry_at: float | None = None

    def look(self, rules_fingerprint: object) -> bool:
        """Blocks. Says whether a link may have changed."""
        links = self._personal.links.store.all().values()
        sources = links and (rules_fingerprint, [file_fingerprint(link.fallback) for link in links if link.fallback])
        if not sources or (sources == self._sources and time.monotonic() < (self._retry_at or float("inf"))):
            return False
        is_done = self._personal.update_links()
        self._sources, self._retry_at = sources, None if is_done else time.monotonic() + _RETRY_SECONDS
        return is_done
