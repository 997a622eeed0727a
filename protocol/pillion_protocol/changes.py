"""What tools change in files."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Model
from pillion_protocol.chat import ConversationParams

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


class TurnChange(FileChange):
    message_id: str = Field(description="The user's message that began the turn.")
    can_undo: bool = Field(True, description="False when what it held before was too large to keep.")


class ChangeList(Model):
    changes: list[TurnChange] = Field(description="One for each file of each turn, oldest turn first.")
    notes: list[str] = Field(description="What the list does not cover, for people.")
    can_redo: bool = False


class ListChangesParams(ConversationParams):
    message_id: str | None = Field(None, description="Only the turn that this message of the user's began.")
    diffs: bool = True


class UndoChangesParams(ConversationParams):
    message_id: str | None = Field(
        None, description="From this message of the user's on. Absent means the last turn that changed anything."
    )
    paths: list[str] | None = Field(None, description="Only these files or folders.")


class UndoResult(Model):
    restored: list[str]
    conflicts: list[str] = Field(
        description="Changed by somebody else since, or not restorable. They stay as they are."
    )
