"""An MCP server's form in the terminal, one field after the other."""

import re

from pillion.cli.chat.screen import Screen
from pillion.cli.terminal import is_yes, printable
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.tools.mcp.plain_questions import default_as_text, heading, typed_value
from pillion_protocol.forms import AskUserParams, FormField, UserAnswer


async def fill_in(form: AskUserParams, screen: Screen) -> UserAnswer:
    unshown, values = [heading(form)], {}
    question = tr("Open the page") if form.url else tr("Send the answer") if form.fields else tr("Agree")
    try:
        for field in form.fields:
            values[field.name] = await _value(field, screen, unshown)
            unshown = []
        agreed = is_yes(await _line(screen, f"{question} (y/n)", "", unshown))
    except EOFError:
        return UserAnswer(action="cancel")
    return UserAnswer(action="accept", values=values) if agreed else UserAnswer(action="decline")


async def _value(field: FormField, screen: Screen, above: list[str]) -> object:
    """An option is named by its value, or else by its number."""
    options = field.options or []
    lines = [f"  {place}. {each.title} ({each.value})" for place, each in enumerate(options, 1)]
    label = field.title + " *" * field.required + " (yes/no)" * (field.type == "boolean")
    typed = await _line(screen, label, default_as_text(field), [*above, field.description or "", *lines])
    named = {str(place): each.value for place, each in enumerate(options, 1)} | {
        each.value: each.value for each in options
    }
    if options:
        words = re.split("[,，]", typed) if field.type == "choices" else [typed]
        typed = ",".join(named.get(word.strip(), word) for word in words)
    return typed_value(field, typed)


async def _line(screen: Screen, label: str, default: str, above: list[str]) -> str:
    about = printable("\n".join(filter(None, above)))
    return (await screen.ask(f"{printable(one_line(label, 200))} > ", printable(default), about)).strip()
