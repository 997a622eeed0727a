"""`read_file`, `list_files` and `search_files`."""

import asyncio
import json
import os
import sys
from pathlib import Path

from pillion.core.client import Client
from pillion.core.errors import InvalidInput, NotFound, PillionError
from pillion.core.files import read_text
from pillion.core.language import tr
from pillion.core.text import lines_with_ends, with_lf
from pillion.core.tool import Review
from pillion.core.turn import Turn
from pillion.tools.programs import Program
from pillion.tools.running import run_program
from pillion.tools.workspace.paths import MAX_FILE_BYTES, Paths, WorkspacePath
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult

SCAN_SECONDS = 20


def secret_reason(place: WorkspacePath) -> str:
    return tr("{label} may hold secrets.", label=place.label)


class Reading:
    def __init__(self, paths: Paths, client: Client) -> None:
        self._paths = paths
        self._client = client

    async def review(self, arguments: Json, turn: Turn) -> Review:
        place = self._paths.locate(arguments["path"])
        return Review("askUnlessAllowed", reason=secret_reason(place)) if place.is_secret else Review("free")

    async def read(self, arguments: Json, turn: Turn | None) -> ToolResult:
        place = self._paths.locate(arguments["path"])
        try:
            unsaved = self._client.unsaved_text(str(place.path))
            text = (
                await asyncio.to_thread(read_text, place.path, MAX_FILE_BYTES) if unsaved is None else with_lf(unsaved)
            )
        except FileNotFoundError:
            raise NotFound(f"There is no file {place.label}.") from None
        place.touch(turn)
        if arguments.keys() & {"start_line", "end_line"}:
            lines = lines_with_ends(text)
            first, last = int(arguments.get("start_line", 1)), int(arguments.get("end_line", len(lines)))
            if first > max(len(lines), 1):
                raise InvalidInput(f"start_line is past the end: {place.label} has {len(lines)} lines.")
            if last < first and lines:
                raise InvalidInput("end_line is before start_line.")
            text = "".join(lines[first - 1 : last])
        return ToolResult(text=text or "(The file is empty.)")

    async def list(self, arguments: Json, turn: Turn | None) -> ToolResult:
        found = await self._scan(arguments, turn)
        lines = found["lines"] or ["No files."]
        return ToolResult(text="\n".join([*lines, *found["notes"]]), data={"files": found["lines"]})

    async def search(self, arguments: Json, turn: Turn | None) -> ToolResult:
        found = await self._scan(arguments, turn)
        if turn:
            turn.files += [path for path in map(Path, found["files"]) if path not in turn.files]
        return ToolResult(text="\n".join([*(found["lines"] or ["No matches."]), *found["notes"]]))

    async def _scan(self, arguments: Json, turn: Turn | None) -> Json:
        """In a process of its own, since a pattern or a .gitignore can keep `re` busy for ever."""
        paths = self._paths
        whole = arguments.get("path", "") in ("", ".", "./")
        starts = [paths.locate(str(root)) for root in paths.roots()] if whole else [paths.locate(arguments["path"])]
        for start in starts:
            if not os.path.exists(start.path):
                raise NotFound(f"There is no file or folder {start.label}.")
            if start.is_secret and "pattern" in arguments:
                raise InvalidInput(f"{start.label} may hold secrets and is not searched. read_file asks the user.")
            if turn:
                turn.quote_workspace(start.root)
        job = arguments | {
            "starts": [(str(start.root), str(start.path)) for start in starts],
            "first_root": str(paths.roots()[0]),
            "private": list(map(str, paths.personal_places())),
        }
        # It starts no other program and ends itself in time, so it needs no supervisor.
        program = Program([sys.executable, "-P", "-m", f"{__package__}.scan"], dict(os.environ), Path(__file__).parent)
        finished = await run_program(program, json.dumps(job).encode(), SCAN_SECONDS)
        if finished.status:
            raise PillionError(f"The search failed ({finished.complaint}).")
        found: Json = json.loads(finished.output)
        return found
