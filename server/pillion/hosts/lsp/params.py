"""The few fields of LSP's messages that Pillion reads. The rest is ignored, so any version of a client will do."""

from typing import Any

from pydantic import Field

from pillion_protocol.base import Model, Options
from pillion_protocol.chat import Range


class Located(Model):
    uri: str


class ClientInfo(Model):
    name: str = ""


class Initialize(Model):
    client_info: ClientInfo | None = None
    process_id: int | None = None
    locale: str | None = None
    root_uri: str | None = None
    root_path: str | None = None
    workspace_folders: list[Located] | None = None
    capabilities: Options = Field(default_factory=dict)
    initialization_options: Options = Field(default_factory=dict)


class ExecuteCommand(Model):
    command: str
    arguments: list[Any] | None = Field(None, max_length=1)


class FolderChanges(Model):
    added: list[Located] = Field(default_factory=list)
    removed: list[Located] = Field(default_factory=list)


class DidChangeFolders(Model):
    event: FolderChanges


class Document(Located):
    version: int | None = None
    text: str = ""


class TextChange(Model):
    range: Range | None = None
    text: str


class DocumentEvent(Model):
    """didOpen, didChange, didSave and didClose."""

    text_document: Document
    content_changes: list[TextChange] = Field(default_factory=list)
