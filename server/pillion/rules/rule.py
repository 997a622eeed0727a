"""One project rule: where it was found, and what its text says."""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from pillion.core.errors import Unreadable
from pillion.core.globs import Globs
from pillion.core.text import encodable, sha256, size_of
from pillion.rules.formats import Format
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import Reason, ReceiptEntry, RuleMode

MAX_FILE_BYTES = 256 * 1024


class Problem(NamedTuple):
    """An error changes what is sent, so each turn warns of it. A warning is for `check` and the editor."""

    code: str
    message: str
    line: int = 0
    severity: Literal["error", "warning"] = "error"


class RuleLocation(NamedTuple):
    # Where its globs start: an open root, or a folder above one. For a user-level file, its assistant's folder.
    base: Path
    # The open root that it counts for. None for a user-level file.
    root: Path | None
    # For people and the model: the path from the open root, after the root's name when there are several.
    name: str
    path: str
    # With links followed. A switch belongs to the real file.
    real: str
    format: Format
    # The folder, from the base, whose files the rule is for.
    folder: str = ""

    @property
    def depth(self) -> int:
        """How far below the open root it is. Negative above it."""
        if self.root is None:
            return -sys.maxsize
        return len(self.base.parts) - len(self.root.parts) + self.folder.count("/") + bool(self.folder)


@dataclass(eq=False)
class Rule:
    location: RuleLocation
    text: str = ""
    failure: Unreadable | None = None
    mode: RuleMode = "always"
    globs: Globs = field(default_factory=Globs)
    glob_line: int = 0
    description: str = ""
    # Each is a line and the path written there.
    imports: list[tuple[int, str]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    _left_out: dict[Reason, ReceiptEntry] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.size = size_of(self.text)
        self.is_empty = not self.text.strip()
        self.sha256 = sha256(self.text)
        # Two copies are one rule, however they end.
        self.fingerprint = sha256(self.text.strip())

    @cached_property
    def section(self) -> Section:
        return Section(kind="project", title=self.location.name, text=self.text)

    def entry(self, reason: Reason, detail: str | None = None, *, applied: bool = False) -> ReceiptEntry:
        """Hundreds of rules are left out of turn after turn for the same reason, so those entries are kept."""
        if detail is None and (kept := self._left_out.get(reason)):
            return kept
        errors = " ".join([problem.message for problem in self.problems if problem.severity == "error"])
        entry = ReceiptEntry(
            kind="project",
            name=self.location.name,
            path=encodable(self.location.path),
            applied=applied,
            reason=reason,
            detail=detail or errors or None,
            length=len(self.text),
            sha256=self.sha256 if applied else None,
        )
        if detail is None and not applied:
            self._left_out[reason] = entry
        return entry
