"""A running call's output, line by line behind a bar, so that it cannot pass for Pillion's own words."""

import re

from pillion.cli.chat.screen import Screen
from pillion.cli.terminal import printable

# Colours, cursor movements and window titles. What is left of any other sequence, `printable` makes harmless.
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([0-B])")
_MAX_LINE_LENGTH = 10_000


class ToolOutput:
    def __init__(self, screen: Screen, call_id: str) -> None:
        self._screen = screen
        self._part = f"output {call_id}"
        self._open_line = ""

    def add(self, text: str) -> None:
        *lines, self._open_line = (self._open_line + text).split("\n")
        if len(self._open_line) > _MAX_LINE_LENGTH:
            lines.append(self._open_line)
            self._open_line = ""
        self._screen.show_live(self._part, _shown(self._open_line) if self._open_line else "")
        if lines:
            self._screen.note("\n".join(map(_shown, lines)))

    def close(self) -> None:
        if self._open_line:
            self.add("\n")


def _shown(line: str) -> str:
    # A progress bar returns to the start of its line, and only its last state counts.
    return "│ " + printable(_SEQUENCE.sub("", line).rstrip("\r").rpartition("\r")[2])
