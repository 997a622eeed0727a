"""What tools change in files."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model

ChangeKind = Literal["added", "modified", "deleted"]


class Hunk(Model):
    """Some lines before and after a change, with their line ends. Lines count from 1."""

    old_start: int
    old_text: str
    new_start: int
    new_text: str


class FileChange(Model):
    path: str = Field(description="Absolute.")
    kind: ChangeKind
    diff: str | None = Field(None, description="A unified diff, to show. Absent for a file that is not text.")
    hunks: list[Hunk] | None = Field(None, description="The same, for a diff view.")
