"""The tool by which the model proposes a line for the personal rules."""

from collections.abc import Sequence

from pillion.core.tool import Tool
from pillion.rules.personal import PersonalRules


class RememberTool:
    def __init__(self, personal: PersonalRules) -> None:
        self._personal = personal

    def tools(self) -> Sequence[Tool]:
        return ()
