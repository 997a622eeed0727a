"""Pillion's forms as ACP's elicitation."""

import os

from pillion.tools.mcp.plain_questions import heading
from pillion_protocol.base import Json
from pillion_protocol.forms import AskUserParams, FormField, UserAnswer


def elicitation(form: AskUserParams) -> Json:
    if form.url:
        return {"mode": "url", "message": heading(form), "url": form.url, "elicitationId": os.urandom(8).hex()}
    return form_request(heading(form), form.fields)


def form_request(message: str, fields: list[FormField]) -> Json:
    """Built from the fields, since a server's own schema may hold what ACP's cannot."""
    properties = {field.name: _property(field) for field in fields}
    required = [field.name for field in fields if field.required]
    schema = {"type": "object", "properties": properties, "required": required}
    return {"mode": "form", "message": message, "requestedSchema": schema}


def _property(field: FormField) -> Json:
    options = [{"const": option.value, "title": option.title} for option in field.options or ()]
    types: dict[str, Json] = {
        "text": {"type": "string"},
        "choice": {"type": "string", "oneOf": options},
        "choices": {"type": "array", "items": {"anyOf": options}},
    }
    about = {"title": field.title, "description": field.description, "default": field.default}
    return types.get(field.type, {"type": field.type}) | {key: each for key, each in about.items() if each is not None}


def read_answer(answer: Json | None) -> UserAnswer:
    match answer:
        case {"action": "accept", "content": dict(values)}:
            return UserAnswer(action="accept", values=values)
        case {"action": "accept" | "decline" as action}:
            return UserAnswer(action=action)
    return UserAnswer(action="cancel")
