"""The worker that lists or searches files: a job as JSON on stdin, and what it found as JSON on stdout."""

import contextlib
import faulthandler
import itertools
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pillion.core.errors import Unreadable
from pillion.core.files import decode_text, read_bytes
from pillion.core.guard.names import may_hold_secrets
from pillion.core.text import encodable, with_lf
from pillion.tools.workspace.walk import walk

MAX_LISTED, MAX_MATCHES = 1000, 200
MAX_SEARCHED_BYTES = 16 * 1024 * 1024
MAX_LINE_LENGTH = 240
# Less than the time after which the worker is stopped, so that a huge tree still gives what was found.
SECONDS = 15
_LAST_SECONDS = 30
_SKIPPED_NAMED = 5


def _inside(path: str, folder: str) -> str:
    return path.removeprefix(os.path.join(folder, "")).replace(os.sep, "/")


def _glob_matcher(pattern: str) -> Callable[[str], bool]:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.MATCHBASE | glob.DOTGLOB | glob.FORCEUNIX
    # Several may be given, apart by commas outside braces. A name may hold a comma too.
    written = [pattern, *re.split(r",(?![^{]*\})", pattern)]
    return glob.compile([each.strip().replace("\\", "/").removeprefix("./") for each in written], flags=flags).match


class Scan:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self.notes: list[str] = []
        self.files: list[str] = []
        self._skipped: list[str] = []

    def _entries(self) -> Iterator[tuple[str, str, str]]:
        """Each entry's path, its path inside its root, and its kind."""
        job, deadline = self._job, time.monotonic() + SECONDS
        matches = _glob_matcher(job["glob"]) if job.get("glob") else None
        roots = {root for root, _ in job["starts"]}
        for root, start in job["starts"]:
            for path, kind in walk(root, start, {*job["private"], *roots}):
                if time.monotonic() > deadline:
                    self.notes.append(f"[Stopped after {SECONDS} s. Give a path to look in fewer files.]")
                    return
                inner = _inside(path, root)
                if not matches or (kind != "folder" and (matches(inner) or matches(_inside(path, start)))):
                    yield path, inner, kind

    def _label(self, path: str) -> str:
        # A name that is not UTF-8 could not be sent.
        return encodable(_inside(path, self._job["first_root"]))

    def _first(self, limit: int, lines: Iterator[str], what: str) -> list[str]:
        taken = list(itertools.islice(lines, limit + 1))
        if len(taken) > limit:
            self.notes.append(f"[Only the first {limit} {what} are shown. Narrow it with path or glob.]")
        return taken[:limit]

    def list_files(self) -> list[str]:
        lines = (self._label(path) + "/" * (kind == "folder") for path, _, kind in self._entries())
        return sorted(self._first(MAX_LISTED, lines, "entries, the shallowest,"))

    def search(self) -> list[str]:
        written = self._job["pattern"]
        literal = re.escape(written)
        flags = re.MULTILINE | (0 if any(map(str.isupper, re.sub(r"\\.", "", written))) else re.IGNORECASE)
        try:
            pattern = re.compile(literal if self._job.get("literal") else written, flags)
        except (re.error, OverflowError, RecursionError) as error:
            self.notes.append(f"[The pattern is no regular expression ({error}), so it was taken literally.]")
            pattern = re.compile(literal, flags)
        lines = self._first(MAX_MATCHES, self._matches(pattern), "matches")
        if count := len(self._skipped):
            names = ", ".join(self._skipped[:_SKIPPED_NAMED]) + ", …" * (count > _SKIPPED_NAMED)
            self.notes.append(f"[Not searched, being too large, unreadable or not UTF-8 ({count}): {names}]")
        return lines

    def _text(self, path: str) -> str:
        """Nothing for a file that cannot be searched. Only a binary one goes unmentioned."""
        data = b""
        try:
            with contextlib.suppress(FileNotFoundError):
                data = read_bytes(Path(path), MAX_SEARCHED_BYTES)
            return with_lf(decode_text(data, Path(path)))
        except Unreadable:
            if b"\0" not in data:
                self._skipped.append(self._label(path))
            return ""

    def _matches(self, pattern: re.Pattern[str]) -> Iterator[str]:
        for path, inner, kind in self._entries():
            if kind != "file" or may_hold_secrets(inner.split("/")):
                continue
            text, number, position = self._text(path), 1, 0
            while position < len(text) and (found := pattern.search(text, position)):
                if not position:
                    self.files.append(path)
                start = max(text.rfind("\n", position, found.start()) + 1, position)
                end = after if (after := text.find("\n", found.start())) >= 0 else len(text)
                number += text.count("\n", position, start)
                shown = max(start, min(found.start() - MAX_LINE_LENGTH // 3, end - MAX_LINE_LENGTH))
                yield f"{self._label(path)}:{number}: {text[shown : min(end, shown + MAX_LINE_LENGTH)]}"
                number, position = number + 1, end + 1


if __name__ == "__main__":
    # If Pillion is killed meanwhile, nobody else would end a runaway pattern. This timer works even inside `re`.
    faulthandler.dump_traceback_later(_LAST_SECONDS, exit=True)
    given = json.load(sys.stdin)
    scan = Scan(given)
    result = scan.search() if "pattern" in given else scan.list_files()
    json.dump({"lines": result, "notes": scan.notes, "files": scan.files}, sys.stdout)
