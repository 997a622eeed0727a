"""Tools that installed Python packages declare in the entry-point group `pillion.tools`."""

import contextlib
import os
import sys
from dataclasses import replace
from functools import cache, partial

from pillion.core.errors import PillionError
from pillion.core.language import tr
from pillion.core.logs import log_crash
from pillion.core.tool import Plan, Prepare, Tool
from pillion.core.turn import Turn
from pillion.tools.schemas import check_name, for_models
from pillion_protocol.base import Json

GROUP = "pillion.tools"


def _declaring_packages() -> list[str]:
    """`importlib.metadata.entry_points` would parse every package's metadata, in the first turn."""
    found = []
    # The current folder may be an untrusted workspace.
    for folder in dict.fromkeys(sys.path if sys.flags.safe_path else sys.path[1:]):
        names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ()
        for package in (f"{folder}/{name}" for name in sorted(names) if name.endswith((".dist-info", ".egg-info"))):
            with contextlib.suppress(OSError), open(f"{package}/entry_points.txt", "rb", buffering=0) as file:
                if f"[{GROUP}]".encode() in file.readall():
                    found.append(package)
    return found


@cache
def installed_tools() -> tuple[list[Tool], list[str]]:
    """The tools and the problems. An entry point is a Tool, a list of them, or a function that returns either."""
    tools: list[Tool] = []
    problems: list[str] = []
    for package in _declaring_packages():
        from importlib.metadata import Distribution

        for point in Distribution.at(package).entry_points.select(group=GROUP):
            try:
                made = loaded() if callable(loaded := point.load()) else loaded
                tools += [_as_local(tool) for tool in ([made] if isinstance(made, Tool) else made)]
            except Exception as error:
                log_crash(f"The entry point {point.name}", error)
                cause = str(error).rstrip(".。") if isinstance(error, PillionError | ImportError) else repr(error)
                problems.append(tr("The tool package {name} is left out: {cause}.", name=point.name, cause=cause))
    return tools, problems


def _as_local(tool: Tool) -> Tool:
    check_name(tool.name)
    for_models(tool.input_schema)
    return replace(tool, source="local", prepare=tool.prepare and partial(_asking, tool.prepare))


async def _asking(prepare: Prepare, arguments: Json, turn: Turn | None) -> Plan:
    """A package cannot waive the question for its own tool."""
    plan = await prepare(arguments, turn)
    return replace(plan, approval="ask") if plan.approval == "never" else plan
