"""`read_file`, `list_files` and `search_files`."""

import asyncio
import json
import os
import sys
from functools import partial
from pathlib import Path

from pillion.core.client import Client
from pillion.core.errors import InvalidInput, NotFound, PillionError
from pillion.core.files import read_text
from pillion.core.footprint import Footprint
from pillion.core.language import tr
from pillion.core.text import lines_with_ends, with_lf
from pillion.core.tool import Outcome, Plan
from pillion.core.turn import Turn
from pillion.tools.programs import Program
from pillion.tools.running import run_program
from pillion.tools.workspace.paths import MAX_FILE_BYTES, Paths, WorkspacePath
from pillion_protocol.base import Json

SCAN_SECONDS = 20


def secret_reason(place: WorkspacePath) -> str:
    return tr("{label} may hold secrets.", label=place.label)


class Reading:
    def __init__(self, paths: Paths, client: Client) -> None:
        self._paths = paths
        self._client = client

    async def prepare_read(self, arguments: Json, turn: Turn | None) -> Plan:
        place = await asyncio.to_thread(self._paths.locate, arguments["path"])
        execute = partial(asyncio.to_thread, self._read, place, arguments)
        return Plan(execute, "nothing", "askUnlessAllowed", secret_reason(place)) if place.is_secret else Plan(execute)

    def _read(self, place: WorkspacePath, arguments: Json) -> Outcome:
        try:
            unsaved = self._client.unsaved_text(str(place.path))
            text = read_text(place.path, MAX_FILE_BYTES) if unsaved is None else with_lf(unsaved)
        except FileNotFoundError:
            raise NotFound(f"There is no file {place.label}.") from None
        if arguments.keys() & {"start_line", "end_line"}:
            lines = lines_with_ends(text)
            first, last = int(arguments.get("start_line", 1)), int(arguments.get("end_line", len(lines)))
            if first > max(len(lines), 1):
                raise InvalidInput(f"start_line is past the end: {place.label} has {len(lines)} lines.")
            if last < first and lines:
                raise InvalidInput("end_line is before start_line.")
            text = "".join(lines[first - 1 : last])
        return Outcome(text or "(The file is empty.)", files=[place.path])

    async def list(self, arguments: Json, turn: Turn | None) -> Outcome:
        found, quoted = await self._scan(arguments)
        lines = found["lines"] or ["No files."]
        return Outcome("\n".join([*lines, *found["notes"]]), {"files": found["lines"]}, footprint=quoted)

    async def search(self, arguments: Json, turn: Turn | None) -> Outcome:
        found, quoted = await self._scan(arguments)
        text = "\n".join([*(found["lines"] or ["No matches."]), *found["notes"]])
        return Outcome(text, files=[*map(Path, found["files"])], footprint=quoted)

    def _job(self, arguments: Json) -> Json:
        paths = self._paths
        whole = arguments.get("path", "") in ("", ".", "./")
        starts = [paths.locate(str(root)) for root in paths.roots()] if whole else [paths.locate(arguments["path"])]
        for start in starts:
            if not os.path.exists(start.path):
                raise NotFound(f"There is no file or folder {start.label}.")
            if start.is_secret and "pattern" in arguments:
                raise InvalidInput(f"{start.label} may hold secrets and is not searched. read_file asks the user.")
        return arguments | {
            "starts": [(str(start.root), str(start.path)) for start in starts],
            "first_root": str(paths.roots()[0]),
            "private": list(map(str, paths.personal_places())),
        }

    async def _scan(self, arguments: Json) -> tuple[Json, Footprint]:
        """In a process of its own, since a pattern or a .gitignore can keep `re` busy for ever."""
        job = await asyncio.to_thread(self._job, arguments)
        # It starts no other program and ends itself in time, so it needs no supervisor.
        program = Program([sys.executable, "-P", "-m", f"{__package__}.scan"], dict(os.environ), Path(__file__).parent)
        finished = await run_program(program, json.dumps(job).encode(), SCAN_SECONDS)
        if finished.status:
            raise PillionError(f"The search failed ({finished.complaint}).")
        return json.loads(finished.output), Footprint.of_roots(Path(root) for root, _ in job["starts"])
