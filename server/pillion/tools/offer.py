"""Chooses the tools that a request carries. What does not fit, the model finds with `find_tools`."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pydantic_core import to_json

from pillion.core.footprint import Footprint
from pillion.core.profile import ModelProfile
from pillion.core.ranking import rank
from pillion.core.text import one_line, sha256
from pillion.core.tool import Outcome, Tool, blocking_reader
from pillion.core.turn import Turn
from pillion.tools import long_results
from pillion.tools.indirect import CALLER
from pillion.tools.schemas import for_models, object_schema
from pillion_protocol.base import Json
from pillion_protocol.dialog import ToolSpec

FINDER = "find_tools"
MAX_DESCRIPTION_LENGTH = 2000
FOUND_AT_ONCE = 5
# OpenAI refuses a request with more.
MAX_TOOLS = 128
# Bytes of tool definitions for each token of context: between a quarter and a third of it.
_BYTES_PER_CONTEXT_TOKEN = 0.9
_ENVELOPE = len('{"type":"function","function":{"name":"","description":"","parameters":}},')
_FINDER_AND_CALLER_BYTES, _HINT_BYTES = 1000, 380
# For the parameters of the tools that one search finds.
_FOUND_BYTES = 6000
# A small model's whole list, the part of it that goes to tools, and the tools that a message may bring up.
_SMALL_LIST_BYTES, _SMALL_TOOLS_BYTES, _SUGGESTED_BYTES = 1500, 500, 900
# These are the first to be left to the finder.
_SELDOM = frozenset({"move_file", "delete_file", "check_command"})
_FINDER_PURPOSE = "Search the tools that are not listed here, by keywords or name. Call those found with call_tool."


class Definition(NamedTuple):
    tool: Tool
    spec: ToolSpec
    size: int
    sha256: str

    @property
    def text(self) -> str:
        """For a tool that comes up after the list was chosen."""
        schema = json.dumps(self.spec.input_schema, ensure_ascii=False)
        return f"- {self.spec.name}: {one_line(self.spec.description, 400)}\n  Parameters: {schema}"


class Definitions:
    """Repairing and measuring a schema is done once for each tool."""

    def __init__(self) -> None:
        self._known: dict[str, Definition] = {}

    def of(self, tool: Tool) -> Definition:
        known = self._known.get(tool.name)
        if known is None or known.tool is not tool:
            schema = tool.input_schema if tool.source == "builtin" else for_models(tool.input_schema)
            description = tool.description[:MAX_DESCRIPTION_LENGTH]
            spec = ToolSpec.model_construct(name=tool.name, description=description, input_schema=schema)
            encoded = to_json([tool.name, description, schema])
            known = self._known[tool.name] = Definition(tool, spec, _ENVELOPE + len(encoded), sha256(encoded.decode()))
        return known


def _group(tool: Tool) -> str:
    return tool.name.split("__")[1] if tool.source == "mcp" else tool.source


@dataclass(frozen=True)
class Offer:
    """The last stage of a request: the tools that exist for it, in the registry's order."""

    definitions: Mapping[str, Definition]
    # Those that skills need.
    wanted: Sequence[str]
    # By the model, the latest last.
    found: Sequence[str]
    finder: Tool | None
    profile: ModelProfile
    budget_bytes: int
    message: str
    # The client has named the tools that it wants.
    picked: bool = False

    @cached_property
    def fingerprint(self) -> str:
        """The list that a conversation started with stands until this changes."""
        # A weak model cannot call through another tool, so its list follows the conversation.
        chosen = self.choose() if self.profile.weak else ()
        digests = (definition.sha256 for definition in self.definitions.values())
        return sha256(" ".join([str(self.budget_bytes), *chosen, *digests]))

    def choose(self) -> list[str]:
        tools = [definition.tool for definition in self.definitions.values()]
        first = [name for name in (*self.wanted, *reversed(self.found)) if name in self.definitions]
        window = self.profile.context_tokens or self.budget_bytes * 2
        budget = min(self.budget_bytes, int(window * _BYTES_PER_CONTEXT_TOKEN))
        if self.profile.weak:
            # It cannot choose between similar tools, so it is shown the best match alone, and of equals the simplest.
            others = [tool for tool in tools if tool.name != long_results.NAME]
            matches = rank(self.message, others, strict=True, tie=lambda tool: self.definitions[tool.name].size)
            return self._fitting([*(tool.name for tool in matches[:1]), *first], budget)
        size, is_short = sum(each.size for each in self.definitions.values()), self.profile.is_small and not self.picked
        if len(tools) <= MAX_TOOLS and size <= (min(budget, _SMALL_LIST_BYTES) if is_short else budget):
            return list(self.definitions)
        if is_short:
            reading = self._fitting((tool.name for tool in tools if tool.path_parameters), _SMALL_TOOLS_BYTES)
            chosen = self._fitting(
                [*first, *(tool.name for tool in tools if tool.source == "client"), *reading], budget
            )
            return [*chosen, *([FINDER] if self.finder else []), CALLER.name]
        # Small servers go first, so that one huge server does not crowd out the others.
        sizes = Counter(map(_group, tools))
        own = sorted((tool for tool in tools if tool.source != "builtin"), key=lambda tool: sizes[_group(tool)])
        built_in = sorted((tool for tool in tools if tool.source == "builtin"), key=lambda tool: tool.name in _SELDOM)
        rest = [*own, *built_in] if budget < self.budget_bytes else [*built_in, *own]
        room = max(budget - _FINDER_AND_CALLER_BYTES, budget // 3)
        chosen = self._fitting([*first, *(tool.name for tool in rest)], room)
        return [*chosen, *([FINDER] if self.finder else []), CALLER.name]

    def _fitting(self, by_priority: Iterable[str], room: int) -> list[str]:
        chosen: set[str] = set()
        for name in by_priority:
            if name not in chosen and (size := self.definitions[name].size) <= room:
                chosen.add(name)
                room -= size
            # Two places are kept for the finder and the caller.
            if len(chosen) == MAX_TOOLS - 2:
                break
        return [name for name in self.definitions if name in chosen]

    def specs(self, names: Sequence[str]) -> list[ToolSpec]:
        """For names that `choose` gave under the same fingerprint."""
        specs = [self.definitions[name].spec for name in names if name in self.definitions]
        if self.finder and FINDER in names:
            hint = _hint([each.tool for name, each in self.definitions.items() if name not in names])
            description = f"{_FINDER_PURPOSE} {hint}"
            specs.append(ToolSpec(name=FINDER, description=description, input_schema=self.finder.input_schema))
        return [*specs, CALLER] if CALLER.name in names else specs

    def missing_from(self, names: Sequence[str]) -> list[str]:
        """The tools that skills need or the message is about, and the list lacks. The conversation describes them."""
        if CALLER.name not in names:
            return []
        lacking = [name for name in dict.fromkeys(self.wanted) if name in self.definitions and name not in names]
        if self.profile.is_small:
            # It seldom thinks of searching for one.
            best = rank(self.message, [definition.tool for definition in self.definitions.values()], strict=True)[:2]
            lacking += self._fitting((tool.name for tool in best if tool.name not in names), _SUGGESTED_BYTES)
        room = self.profile.context_tokens or self.budget_bytes
        return self._fitting(lacking, min(self.budget_bytes, int(room * _BYTES_PER_CONTEXT_TOKEN)) // 2)


def finder(searchable: Callable[[Turn | None], Sequence[Tool]], definitions: Definitions) -> Tool:
    def find(arguments: Json, turn: Turn | None) -> Outcome:
        tools = [tool for tool in searchable(turn) if tool.name != FINDER]
        found = [definitions.of(tool) for tool in rank(arguments["query"], tools)[:FOUND_AT_ONCE]]
        if not found:
            return Outcome(f"No tool matches. Try other words. {_hint(tools)}", {"tools": []})
        lines, room = [f"Call these with {CALLER.name}:"], min(_FOUND_BYTES, long_results.room_for_result(turn) // 2)
        for each in found:
            # The best match must be usable, however large it is.
            fits = (room := room - each.size) >= 0 or each is found[0]
            brief = f"- {each.spec.name}: {one_line(each.spec.description, 200)} (find it by name for its parameters)"
            lines.append(each.text if fits else brief)
        names = [each.spec.name for each in found]
        return Outcome("\n".join(lines), {"tools": names}, footprint=Footprint(found_tools=tuple(reversed(names))))

    schema = object_schema("query", query={"type": "string"})
    return Tool(FINDER, _FINDER_PURPOSE, schema, prepare=blocking_reader(find), action="search")


def _hint(tools: Sequence[Tool]) -> str:
    """Each group with its count, and as many names as its share of the room takes."""
    groups: dict[str, list[str]] = {}
    for tool in tools:
        groups.setdefault(_group(tool), []).append(tool.name.rpartition("__")[2])
    share = max(20, _HINT_BYTES // max(1, len(groups)) - 2)
    parts = (one_line(f"{group} ({len(names)}): {', '.join(names)}", share) for group, names in groups.items())
    return f"There are: {one_line('; '.join(parts), _HINT_BYTES)}"
