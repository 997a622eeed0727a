"""The switches of rule files. They are kept in home, so that a repository stays as it is."""

import os
from collections.abc import Mapping

from pillion.core.home import Home
from pillion.rules.rule import Rule

TOPIC = "project rule switch"


class RuleSwitches:
    def __init__(self, stored: Mapping[str, bool]) -> None:
        self._by_real_path = {os.fsdecode(bytes.fromhex(key)): enabled for key, enabled in stored.items()}

    @staticmethod
    def of(home: Home) -> "RuleSwitches":
        return RuleSwitches(home.preferences.all(TOPIC))

    @property
    def any_turned_on(self) -> bool:
        """Until then no user-level file can apply, and a turn need not look for them."""
        return any(self._by_real_path.values())

    def is_on(self, rule: Rule, *, imported: bool = False) -> bool:
        """A user-level file is off until it is switched on, and then brings its imports with it."""
        return self._by_real_path.get(rule.location.real, imported or rule.location.root is not None)


def switch(home: Home, rule: Rule, enabled: bool | None, default: bool) -> None:
    # A path need not be valid UTF-8, which the database would refuse.
    home.preferences.switch(TOPIC, os.fsencode(rule.location.real).hex(), enabled, default)
