"""A form in a client that has none: a question for each switch or choice, or else a small file to fill in."""

import asyncio
import re
import shutil
import tempfile
from pathlib import Path

from pillion.core.client import Client
from pillion.core.files import read_text, write_atomic
from pillion.core.front_matter import as_switch
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.threads import finish_in_thread
from pillion_protocol.base import Json
from pillion_protocol.forms import AskUserParams, FormField, UserAnswer

_MOST_QUESTIONS = _MOST_BUTTONS = 6


def heading(form: AskUserParams) -> str:
    asks = tr("The MCP server {name} asks: {message}", name=form.server, message=form.message)
    return "\n".join(filter(None, [asks, form.url, form.problem]))


async def ask_plainly(client: Client, form: AskUserParams) -> UserAnswer:
    question = heading(form)
    if not form.fields:
        agreed = await client.confirm(question, tr("Open the page") if form.url else tr("Agree"))
        return UserAnswer(action="accept" if agreed else "decline")
    is_short = len(form.fields) <= _MOST_QUESTIONS and all(map(_buttons, form.fields))
    values = await (_by_buttons if is_short else _by_file)(client, question, form.fields)
    return UserAnswer(action="decline") if values is None else UserAnswer(action="accept", values=values)


def _buttons(field: FormField) -> Json:
    """Each title with its value. None for a field that needs typing."""
    if field.type == "boolean":
        return {tr("Yes"): True, tr("No"): False}
    buttons = {option.title: option.value for option in field.options or ()}
    return buttons if field.type == "choice" and len(buttons) == len(field.options or ()) <= _MOST_BUTTONS else {}


async def _by_buttons(client: Client, question: str, fields: list[FormField]) -> Json | None:
    values = {}
    for field in fields:
        buttons = _buttons(field) if field.required else {**_buttons(field), tr("Leave it out"): None}
        text = "\n".join(filter(None, [question, field.title, field.description]))
        if (chosen := await client.choose(text, list(buttons))) is None:
            return None
        values[field.name] = buttons[chosen]
    return values


async def _by_file(client: Client, question: str, fields: list[FormField]) -> Json | None:
    path = Path(await finish_in_thread(tempfile.mkdtemp, prefix="pillion-")) / "answer.txt"
    try:
        await finish_in_thread(write_atomic, path, _blank_form(question, fields).encode())
        await client.show(path.as_uri())
        advice = tr("Fill in {path} and save it. Then send it.", path=path)
        if not await client.confirm(f"{question}\n{advice}", tr("Send the answer")):
            return None
        return _filled_in(client.unsaved_text(str(path)) or await asyncio.to_thread(read_text, path), fields)
    except FileNotFoundError:
        return None
    finally:
        await finish_in_thread(shutil.rmtree, path.parent, ignore_errors=True)


def _key(field: FormField) -> str:
    return re.sub(r"[\s=#]", "_", field.name)


def _blank_form(question: str, fields: list[FormField]) -> str:
    lines = [f"# {line}" for line in question.splitlines()]
    for field in fields:
        choices = ", ".join(option.value for option in field.options or ())
        kinds = {
            "boolean": "true, false",
            "choice": choices,
            "choices": tr("any of {choices}", choices=choices),
            "number": tr("a number"),
            "integer": tr("a whole number"),
        }
        about = [field.title, field.description, kinds.get(field.type), tr("needed") if field.required else None]
        lines += [
            "",
            f"# {one_line(' | '.join(filter(None, about)), 2000)}",
            f"{_key(field)} = {default_as_text(field)}",
        ]
    return "\n".join([*lines, ""])


def default_as_text(field: FormField) -> str:
    default = field.default
    typed = ", ".join(default) if isinstance(default, list) else "" if default is None else str(default)
    return typed.lower() if isinstance(default, bool) else " ".join(typed.splitlines())


def _filled_in(text: str, fields: list[FormField]) -> Json:
    """A line that names no field goes on with the one before it."""
    by_key, typed, name = {_key(field): field for field in fields}, dict[str, str](), None
    for line in text.splitlines():
        key, equals, rest = line.partition("=")
        if equals and key.strip() in by_key:
            typed[name := key.strip()] = rest
        elif name and not line.startswith("#"):
            typed[name] += f"\n{line}"
    return {by_key[key].name: typed_value(by_key[key], each.strip()) for key, each in typed.items()}


def typed_value(field: FormField, typed: str) -> object:
    if field.type == "choices" and typed:
        return [part.strip() for part in re.split("[,，]", typed) if part.strip()]
    try:
        return as_switch(typed) if field.type == "boolean" and typed else typed
    except ValueError:
        return typed
