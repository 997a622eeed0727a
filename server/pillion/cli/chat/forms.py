"""An MCP server's form in the terminal, one field after the other."""

import re
import sys
from collections.abc import Callable

from pillion.cli.terminal import printable
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.tools.mcp.plain_questions import default_as_text, heading, typed_value
from pillion_protocol.forms import AskUserParams, FormField, UserAnswer


async def fill_in(form: AskUserParams, show: Callable[[str], None]) -> UserAnswer:
    show(heading(form))
    if not sys.stdin.isatty():
        show(tr("! There is no terminal to answer in."))
        return UserAnswer(action="cancel")
    try:
        values = {field.name: await _value(field, show) for field in form.fields}
        question = tr("Open the page") if form.url else tr("Send the answer") if form.fields else tr("Agree")
        agreed = (await _line(f"{question} (y/n)", "")).lower() in ("y", "yes", "ｙ", "是")
    except (EOFError, KeyboardInterrupt):
        return UserAnswer(action="cancel")
    return UserAnswer(action="accept", values=values) if agreed else UserAnswer(action="decline")


async def _value(field: FormField, show: Callable[[str], None]) -> object:
    """An option is named by its value, or else by its number."""
    options = field.options or []
    lines = [f"  {place}. {each.title} ({each.value})" for place, each in enumerate(options, 1)]
    if about := "\n".join(filter(None, [field.description, *lines])):
        show(about)
    label = field.title + " *" * field.required + " (yes/no)" * (field.type == "boolean")
    typed = await _line(label, default_as_text(field))
    named = {str(place): each.value for place, each in enumerate(options, 1)} | {
        each.value: each.value for each in options
    }
    if options:
        words = re.split("[,，]", typed) if field.type == "choices" else [typed]
        typed = ",".join(named.get(word.strip(), word) for word in words)
    return typed_value(field, typed)


async def _line(label: str, default: str) -> str:
    # prompt_toolkit is slow to import, and a turn in a pipe never needs it.
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    asking: PromptSession[str] = PromptSession(output=create_output(sys.stderr))
    return (await asking.prompt_async(f"{printable(one_line(label, 200))} > ", default=printable(default))).strip()
