"""`list_files` and `search_files`. They run in processes of their own, since a pattern can keep `re` busy for ever."""

import asyncio
import itertools
import json
import os
import sys
from pathlib import Path

from pillion.core.errors import InvalidInput, PillionError
from pillion.core.footprint import Footprint
from pillion.core.guard import personal_places
from pillion.core.tool import Outcome
from pillion.core.turn import Turn
from pillion.core.walk import folder_path
from pillion.tools.programs import Program
from pillion.tools.running import run_program
from pillion.tools.workspace.paths import Paths, WorkspacePath
from pillion.tools.workspace.scan import MAX_LISTED, MAX_MATCHES, SECONDS, Findings
from pillion_protocol.base import Json

_STOP_SECONDS = SECONDS + 5
# In fewer files, one worker is done by the time that the others have started.
_MANY_FILES = 3000
_MOST_WORKERS = 8
_SKIPPED_NAMED = 5


class Searching:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    async def list_files(self, arguments: Json, turn: Turn | None) -> Outcome:
        found, notes, quoted = await self._scan(arguments, MAX_LISTED, "entries, the shallowest,")
        lines = sorted(label for _, label, _, _ in found)
        return Outcome("\n".join([*(lines or ["No files."]), *notes]), {"files": lines}, footprint=quoted)

    async def search(self, arguments: Json, turn: Turn | None) -> Outcome:
        found, notes, quoted = await self._scan(arguments, MAX_MATCHES, "matches")
        lines = [f"{label}:{number}: {line}" for _, label, number, line in found]
        files = list(dict.fromkeys(Path(path) for path, _, _, _ in found))
        return Outcome("\n".join([*(lines or ["No matches."]), *notes]), files=files, footprint=quoted)

    async def _scan(
        self, arguments: Json, limit: int, what: str
    ) -> tuple[list[tuple[str, str, int, str]], list[str], Footprint]:
        """What was found, each with its path and its label, and notes on what was not looked at."""
        job, count = await asyncio.to_thread(self._job, arguments)
        workers = [asyncio.create_task(_run(job | {"share": (share, count)})) for share in range(count)]
        try:
            parts = await asyncio.gather(*workers)
        finally:
            for worker in workers:
                if not worker.cancelling():
                    worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        roots = [Path(root) for root, _ in job["starts"]]

        def merge() -> tuple[list[tuple[str, str, int, str]], list[str], Footprint]:
            found = [each for part in parts for each in part["found"]]
            if count > 1:
                found.sort(key=lambda each: _walk_order(each[0], roots))
            notes = self._notes(parts)
            if len(found) > limit:
                notes.append(f"[Only the first {limit} {what} are shown. Narrow it with path or glob.]")
            labelled = [(path, self._label(path), number, line) for path, number, line in found[:limit]]
            return labelled, notes, Footprint.of_roots(roots)

        return await asyncio.to_thread(merge)

    def _label(self, path: str) -> str:
        return self._paths.label(Path(path)) + "/" * path.endswith("/")

    def _starts(self, arguments: Json) -> list[WorkspacePath]:
        paths = self._paths
        whole = arguments.get("path", "") in ("", ".", "./")
        starts = [paths.locate(str(root)) for root in paths.roots()] if whole else [paths.locate(arguments["path"])]
        for start in starts:
            if not os.path.exists(start.path):
                raise paths.missing(start, "file or folder")
            if start.is_secret and "pattern" in arguments:
                raise InvalidInput(f"{start.label} may hold secrets and is not searched. read_file asks the user.")
        return starts

    def _job(self, arguments: Json) -> tuple[Json, int]:
        """What each worker is told, and how many of them there should be."""
        starts, guard, private = self._starts(arguments), self._paths.guard(), dict[str, list[str]]()
        for place in personal_places(self._paths.home):
            private.setdefault(folder_path(place.parent), []).append(place.name)
        job = arguments | {
            "starts": [(str(start.root), str(start.path)) for start in starts],
            "roots": list(map(str, guard.roots)),
            "home": str(guard.home),
            "deny_paths": guard.deny_paths,
            "private": private,
        }
        sizes = (len(f.files) + len(f.folders) for start in starts for f in guard.walk(start.root, start.path))
        is_large = "pattern" in arguments and any(size > _MANY_FILES for size in itertools.accumulate(sizes))
        cores = os.cpu_count() or 1
        if sys.platform == "linux":
            cores = len(os.sched_getaffinity(0))
        return job, min(cores, _MOST_WORKERS) if is_large else 1

    def _notes(self, parts: list[Findings]) -> list[str]:
        notes = [parts[0]["note"]] if parts[0]["note"] else []
        if any(part["timed_out"] for part in parts):
            notes.append(f"[Incomplete: stopped after {SECONDS} s. Give a path to look in fewer files.]")
        if skipped := sorted(path for part in parts for path in part["skipped"]):
            names = ", ".join(map(self._label, skipped[:_SKIPPED_NAMED])) + ", …" * (len(skipped) > _SKIPPED_NAMED)
            notes.append(f"[Not searched, being too large, unreadable or not UTF-8 ({len(skipped)}): {names}]")
        if secrets := sum(part["secrets"] for part in parts):
            notes.append(f"[Files not searched, since they may hold secrets: {secrets}]")
        return notes


def _walk_order(path: str, roots: list[Path]) -> tuple[int, int, list[str]]:
    """As one worker alone would have met the files."""
    steps = path.split("/")
    holders = [place for place, root in enumerate(roots) if path.startswith(folder_path(root))]
    return max(holders, key=lambda place: len(roots[place].parts)), len(steps), steps


async def _run(job: Json) -> Findings:
    # It starts no other program and ends itself in time, so it needs no supervisor.
    program = Program([sys.executable, "-P", "-m", f"{__package__}.scan"], dict(os.environ), Path(__file__).parent)
    try:
        finished = await run_program(program, json.dumps(job).encode(), _STOP_SECONDS)
    except PillionError as error:
        if not error.data.get("timedOut"):
            raise
        raise PillionError(
            f"The search was stopped after {_STOP_SECONDS} s. Simplify the pattern.", **error.data
        ) from None
    if finished.status:
        raise PillionError(f"The search failed ({finished.complaint}).")
    findings: Findings = json.loads(finished.output)
    if findings["error"]:
        raise InvalidInput(f"glob cannot be used: {findings['error']}")
    return findings
