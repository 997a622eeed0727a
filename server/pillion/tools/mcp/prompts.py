"""A server's prompts as slash commands: `/server:prompt value name=value`."""

import re

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.tools.mcp.content import block_text
from pillion_protocol.base import Json
from pillion_protocol.skills import SlashCommand

_WORD = re.compile(r"""(?:([^\s="']+)=)?(?:"([^"]*)"|'([^']*)'|“([^”]*)”|(\S+))\s*""")


def command_name(server: str, prompt: Json) -> str:
    return "-".join(f"{server}:{prompt['name']}".split())


def _hint(prompt: Json) -> str:
    arguments = prompt.get("arguments", ())
    return " ".join(f"<{item['name']}>" if item.get("required") else f"[{item['name']}]" for item in arguments)


def slash_command(server: str, prompt: Json) -> SlashCommand:
    description = prompt.get("description") or prompt.get("title") or ""
    name, hint = command_name(server, prompt), _hint(prompt) or None
    return SlashCommand(name=name, description=description, source="mcp", hint=hint)


def fill_arguments(server: str, prompt: Json, text: str) -> tuple[dict[str, str], str]:
    """The prompt's arguments, and the text that none of them took. The last unnamed one takes the rest of the line."""
    declared = [item["name"] for item in prompt.get("arguments", ())]
    values: dict[str, str] = {}
    loose: list[re.Match[str]] = []
    for word in _WORD.finditer(text):
        if word[1] in declared:
            values[word[1]] = word[word.lastindex or 0]
        else:
            loose.append(word)
    open_names = [name for name in declared if name not in values]
    while loose and open_names and (len(open_names) > 1 or len(loose) == 1):
        word = loose.pop(0)
        values[open_names.pop(0)] = word[0].strip() if word[1] else word[word.lastindex or 0]
    rest = "".join(word[0] for word in loose).strip()
    if rest and open_names:
        values[open_names[0]], rest = rest, ""
    needed = (item["name"] for item in prompt.get("arguments", ()) if item.get("required"))
    if missing := ", ".join(name for name in needed if name not in values):
        usage = f"/{command_name(server, prompt)} {_hint(prompt)}"
        raise InvalidInput(tr("This prompt needs {missing}: {usage}", missing=missing, usage=usage))
    return values, rest


def prompt_text(result: Json, rest: str) -> str:
    messages = result["messages"]
    one_speaker = all(message["role"] == "user" for message in messages)
    parts = [("" if one_speaker else f"{message['role']}: ") + block_text(message["content"]) for message in messages]
    return "\n\n".join(filter(None, [*parts, rest]))
