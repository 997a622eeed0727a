"""The few fields of ACP's requests that Pillion reads. The rest is ignored, so a newer client will do."""

import os
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pillion_protocol.base import Json, Model, Options
from pillion_protocol.chat import ConversationId


def _absolute(path: str) -> str:
    if not os.path.isabs(path) or "\0" in path:
        raise ValueError("it must be an absolute path")
    return path


AbsolutePath = Annotated[str, AfterValidator(_absolute)]


class Initialize(Model):
    protocol_version: int
    client_capabilities: Options = Field(default_factory=dict)


class InSession(Model):
    session_id: ConversationId


class PromptText(Model):
    type: Literal["text"]
    text: str = Field(max_length=200_000)


class SystemPrompt(Model):
    mode: Literal["append"]
    content: list[PromptText] = Field(min_length=1)


class NewSession(Model):
    cwd: AbsolutePath
    additional_directories: list[AbsolutePath] | None = None
    # Each is read by itself, so that a broken one costs only a warning.
    mcp_servers: list[Json] | None = None
    system_prompt: SystemPrompt | None = None


class LoadSession(NewSession, InSession):
    pass


class ListSessions(Model):
    cwd: AbsolutePath | None = None
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,9}$")


class SetConfigOption(InSession):
    config_id: str
    value: str


class SetMode(InSession):
    mode_id: str


class SetTitle(InSession):
    title: str


class Authenticate(Model):
    method_id: Literal["setup"]


class NamedValue(Model):
    name: str
    value: str


class ClientServer(Model):
    name: str = Field(min_length=1)
    type: Literal["stdio", "http", "sse"] = "stdio"
    command: str | None = None
    args: list[str] | None = None
    env: list[NamedValue] | None = None
    url: str | None = None
    headers: list[NamedValue] | None = None


class Prompt(InSession):
    # Each block is read by the model of its type. A union of them all would take long to compile.
    prompt: list[Json]


class TextBlock(Model):
    text: str


class LinkBlock(Model):
    uri: str


class Resource(Model):
    uri: str
    mime_type: str | None = None
    text: str | None = None
    blob: str | None = None


class ResourceBlock(Model):
    resource: Resource
