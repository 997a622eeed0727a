"""Tool calls that a model wrote into its text, because its server did not recognise them.

They are run when they end the reply and leave no doubt. Anything else that looks like one stays text, with a warning.
"""

import io
import re
from collections.abc import Sequence

from pydantic_core import to_json

from pillion.core.language import tr
from pillion.providers.dialects.base import json_object, new_call_id
from pillion.providers.think_tags import begun_tag
from pillion_protocol.base import Json
from pillion_protocol.dialog import Delta, DialogEvent, ToolCallEvent, ToolSpec, WarningEvent

# Each starts a line. The reply's start counts as a line's.
_TAGS = ("\n<tool_call>", "\n<function=")
_BARE_START = '{"name"'
_FUNCTION = re.compile(r"<function=([\w.-]+)>(.*)</function>", re.DOTALL)
_PARAMETER = re.compile(r"\s*<parameter=([\w.-]+)>\n?(.*?)\n?", re.DOTALL)
_CALL_MARKUP = re.compile(
    r"<(\w+:)?tool_call>|<function=|<function_calls>|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<[|｜]+ ?(tool[_▁]call|DSML)"
)
_JSON_CALL = re.compile(r'\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters)"')


def _as_call(text: str) -> tuple[str, Json] | None:
    """Hermes' and Llama's JSON, or Qwen's XML, whose values are text until the tool's schema converts them."""
    if function := _FUNCTION.fullmatch(text):
        *pieces, rest = function[2].split("</parameter>")
        found = [match for piece in pieces if (match := _PARAMETER.fullmatch(piece))]
        is_whole = len(found) == len(pieces) and not rest.strip()
        return (function[1], {match[1]: match[2] for match in found}) if is_whole else None
    call = json_object(text) or {}
    if len(call) != 2 or not isinstance(name := call.pop("name", None), str):
        return None
    arguments = json_object(to_json(call.get("arguments", call.get("parameters", 0))).decode())
    return None if arguments is None else (name, arguments)


def _calls_in(text: str) -> list[tuple[str, Json]]:
    """None at all unless the text is calls and nothing else."""
    pieces = (piece.strip().removeprefix("<tool_call>").strip() for piece in text.split("</tool_call>"))
    calls = [_as_call(piece) for piece in pieces if piece]
    return [call for call in calls if call] if all(calls) else []


def _outside_code(text: str) -> str:
    return "".join("".join(text.split("```")[::2]).split("`")[::2])


class WrittenCalls:
    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._names = {tool.name for tool in tools}
        self._shown = io.StringIO()
        # What may be the start of a call.
        self._begun = ""
        # All from a call's start on.
        self._held: list[str] = []
        self._at_start = True

    def feed(self, delta: Delta) -> list[Delta]:
        text = delta.text
        if self._held:
            self._held.append(text)
            return []
        if not self._at_start and not self._begun and "\n" not in text:
            self._shown.write(text)
            return [delta]
        text, self._begun = self._begun + text, ""
        start = "".join(text[:64].split()) if self._at_start else None
        if start is not None and len(text) < 64 and _BARE_START.startswith(start):
            self._begun = text
            return []
        lined = f"\n{text}" if self._at_start else text
        places = [0] if start and start.startswith(_BARE_START) else [lined.find(tag) for tag in _TAGS]
        if found := [place for place in places if place >= 0]:
            size = len(lined) - min(found)
            self._held.append(text[-size:])
        elif size := max(begun_tag(lined, tag) for tag in _TAGS):
            self._begun = text[-size:]
        return self._show(text[: max(len(text) - size, 0)])

    def _show(self, text: str) -> list[Delta]:
        if not text:
            return []
        self._at_start = False
        self._shown.write(text)
        return [Delta(type="text", text=text)]

    def flush(self) -> list[Delta]:
        text, self._begun, self._held = "".join([self._begun, *self._held]), "", []
        return self._show(text)

    def finish(self) -> list[DialogEvent]:
        """For a reply that came to its end without a proper call."""
        is_quoted = self._shown.getvalue().count("```") % 2
        calls = [] if is_quoted else _calls_in("".join(self._held))
        if calls and all(name in self._names for name, _ in calls):
            return [ToolCallEvent(id=new_call_id(), name=name, arguments=arguments) for name, arguments in calls]
        rest, text = self.flush(), self._shown.getvalue()
        names_a_tool = any(name in self._names for name in _JSON_CALL.findall(text))
        if not names_a_tool and not _CALL_MARKUP.search(_outside_code(text)):
            return [*rest]
        message = tr(
            "The reply holds a tool call written as text, which was not run. If that recurs, check the server's "
            "chat template and tool parser, or choose another model."
        )
        return [*rest, WarningEvent(kind="toolCallAsText", message=message)]
