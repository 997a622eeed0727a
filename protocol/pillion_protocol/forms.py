"""A question that an MCP server puts to the person (MCP calls it elicitation)."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Json, Model, Options

FieldType = Literal["text", "number", "integer", "boolean", "choice", "choices"]


class FormOption(Model):
    value: str
    title: str


class FormField(Model):
    name: str
    title: str
    description: str | None = None
    type: FieldType = Field(description="`choice` takes one option's value, and `choices` a list of them.")
    required: bool = False
    default: str | bool | int | float | list[str] | None = None
    options: list[FormOption] | None = None


class AskUserParams(Model):
    """All its text is the server's: show it as plain text, under the server's name."""

    conversation_id: str | None = None
    id: str | None = Field(None, description="The tool call that is waiting for the answer.")
    server: str
    message: str
    fields: list[FormField] = Field(default_factory=list, description="With none, it asks for a yes or a no.")
    requested_schema: Json | None = Field(None, description="The same fields, as the server's JSON Schema.")
    url: str | None = Field(None, description="Show it in full. On `accept` the sidecar has the page opened.")
    problem: str | None = Field(None, description="Why the last answer was refused. Its values are the defaults now.")


class UserAnswer(Model):
    action: Literal["accept", "decline", "cancel"] = Field(description="`cancel` is closing it without a choice.")
    values: Options = Field(default_factory=dict, description="By field name. Numbers may be given as typed.")
