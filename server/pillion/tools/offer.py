"""Chooses the tools that a request carries. What does not fit, the model finds with `find_tools`."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from pillion.core.ranking import rank
from pillion.core.text import one_line
from pillion.core.tool import Tool, runs_freely
from pillion.core.turn import Turn
from pillion.tools.schemas import for_models, object_schema
from pillion.tools.source import spellings
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolSpec
from pillion_protocol.tools import ToolResult

FINDER = "find_tools"
MAX_DESCRIPTION_LENGTH = 2000
FOUND_AT_ONCE = 5
# OpenAI refuses a request with more.
MAX_TOOLS = 128
# Bytes of tool definitions for each token of context: between a quarter and a third of it.
_BYTES_PER_CONTEXT_TOKEN = 0.9
_ENVELOPE = len('{"type":"function","function":{"name":"","description":"","parameters":}},')
_FINDER_BYTES, _HINT_BYTES = 700, 380
_FINDER_PURPOSE = "Search the tools that are not listed here, by keywords or name. Those found can then be called."


class _Definition(NamedTuple):
    tool: Tool
    spec: ToolSpec
    size: int


def _group(tool: Tool) -> str:
    return tool.name.split("__")[1] if tool.source == "mcp" else tool.source


class Offer:
    def __init__(self, permitted: Callable[[], Sequence[Tool]]) -> None:
        self._permitted = permitted
        self._definitions: dict[str, _Definition] = {}
        self.finder = Tool(
            FINDER,
            _FINDER_PURPOSE,
            object_schema("query", query={"type": "string"}),
            self._find,
            runs_freely,
            is_useful=lambda turn: False,
        )

    def _definition(self, tool: Tool) -> _Definition:
        known = self._definitions.get(tool.name)
        if known is None or known.tool is not tool:
            schema = tool.input_schema if tool.source == "builtin" else for_models(tool.input_schema)
            description = tool.description[:MAX_DESCRIPTION_LENGTH]
            spec = ToolSpec.model_construct(name=tool.name, description=description, input_schema=schema)
            size = _ENVELOPE + len(to_json([tool.name, description, schema]))
            known = self._definitions[tool.name] = _Definition(tool, spec, size)
        return known

    def choose(self, tools: Sequence[Tool], turn: Turn, full_budget: int) -> list[ToolSpec]:
        """In the registry's order, whatever decided the choice, so that a provider's prompt cache keeps hitting."""
        useful = [tool for tool in tools if tool.is_useful(turn)]
        budget = min(full_budget, int((turn.model.context_tokens or full_budget * 2) * _BYTES_PER_CONTEXT_TOKEN))
        if not turn.model.weak:
            everything = [self._definition(tool) for tool in useful]
            if len(everything) <= MAX_TOOLS and sum(definition.size for definition in everything) <= budget:
                return [definition.spec for definition in everything]
        first = _asked_for(useful, turn)
        if turn.model.weak:
            # It cannot choose between similar tools, so it is shown the best match alone, and of equals the simplest.
            matches = rank(turn.text, useful, strict=True, tie=lambda tool: self._definition(tool).size)
            chosen = self._fitting([*matches[:1], *first], budget)
            return [self._definition(tool).spec for tool in useful if tool.name in chosen]
        # Small servers go first, so that one huge server does not crowd out the others.
        sizes = Counter(map(_group, useful))
        own = sorted((tool for tool in useful if tool.source != "builtin"), key=lambda tool: sizes[_group(tool)])
        built_in = [tool for tool in useful if tool.source == "builtin"]
        rest = [*own, *built_in] if budget < full_budget else [*built_in, *own]
        chosen = self._fitting([*first, *rest], budget - _FINDER_BYTES)
        specs = [self._definition(tool).spec for tool in useful if tool.name in chosen]
        if any(tool is self.finder for tool in tools):
            hint = _hint([tool for tool in useful if tool.name not in chosen])
            description = f"{_FINDER_PURPOSE} {hint}"
            specs.append(ToolSpec(name=FINDER, description=description, input_schema=self.finder.input_schema))
        return specs

    def _fitting(self, by_priority: Iterable[Tool], room: int) -> set[str]:
        chosen: set[str] = set()
        for tool in by_priority:
            if tool.name not in chosen and (size := self._definition(tool).size) <= room:
                chosen.add(tool.name)
                room -= size
            # One place is kept for the finder.
            if len(chosen) == MAX_TOOLS - 1:
                break
        return chosen

    async def _find(self, arguments: Json, turn: Turn | None) -> ToolResult:

        tools = [tool for tool in self._permitted() if tool is not self.finder and (not turn or tool.is_useful(turn))]
        found = rank(arguments["query"], tools)[:FOUND_AT_ONCE]
        names = [tool.name for tool in found]
        if not found:
            return ToolResult(text=f"No tool matches. Try other words. {_hint(tools)}", data={"tools": []})
        if turn:
            turn.memory.found_tools = [*(name for name in turn.memory.found_tools if name not in names), *names[::-1]]
        lines = [f"- {tool.name}: {one_line(tool.description, 200)}" for tool in found]
        # The best match must be usable even if it is too large to be offered.
        lines.append(f"Parameters of {names[0]}: {json.dumps(found[0].input_schema, ensure_ascii=False)}")
        return ToolResult(text="\n".join(["These tools can be called now:", *lines]), data={"tools": names})


def _asked_for(tools: Sequence[Tool], turn: Turn) -> list[Tool]:
    """Those that skills need, then those that the model found, the latest first."""
    by_name = {name: tool for tool in tools for name in spellings(tool)}
    return [by_name[name] for name in (*turn.wanted_tools, *reversed(turn.memory.found_tools)) if name in by_name]


def _hint(tools: Sequence[Tool]) -> str:
    """Each group with its count, and as many names as its share of the room takes."""
    groups: dict[str, list[str]] = {}
    for tool in tools:
        groups.setdefault(_group(tool), []).append(tool.name.rpartition("__")[2])
    share = max(20, _HINT_BYTES // max(1, len(groups)) - 2)
    parts = (one_line(f"{group} ({len(names)}): {', '.join(names)}", share) for group, names in groups.items())
    return f"There are: {one_line('; '.join(parts), _HINT_BYTES)}"
