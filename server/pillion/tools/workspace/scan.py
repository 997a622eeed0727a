"""The worker that lists or searches its share of the files: a job as JSON on stdin, and its findings on stdout."""

import faulthandler
import itertools
import json
import os
import sys
import time
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from pillion.core.errors import PillionError, Unreadable
from pillion.core.files import MAX_SOURCE_BYTES, READ_FLAGS, decode_source, looks_binary, read_bytes
from pillion.core.guard import Guard, redact
from pillion.core.guard.names import secret_names
from pillion.core.text import with_lf
from pillion.core.walk import Folder, folder_path
from pillion.tools.workspace.file_globs import FileGlobs

MAX_LISTED, MAX_MATCHES = 1000, 200
MAX_LINE_LENGTH = 240
# Less than the time after which the worker is stopped, so that a huge tree still gives what was found.
SECONDS = 15
_LAST_SECONDS = 30
# Most files fit in one read of this size.
_FIRST_READ = 65536


class Findings(TypedDict):
    # A path, a line's number and its text. A listing has the path alone, and a folder's ends with a slash.
    found: list[tuple[str, int, str]]
    skipped: list[str]
    secrets: int
    timed_out: bool
    note: str | None
    error: str | None


class Scan:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self._guard = Guard([*map(Path, job["roots"])], Path(job["home"]), job["deny_paths"])
        self._deadline = time.monotonic() + SECONDS
        self.findings = Findings(found=[], skipped=[], secrets=0, timed_out=False, note=None, error=None)

    def _is_mine(self, folder: str) -> bool:
        share, shares = self._job["share"]
        return bool(zlib.crc32(os.fsencode(folder)) % shares == share)

    def _is_late(self) -> bool:
        self.findings["timed_out"] = time.monotonic() > self._deadline
        return self.findings["timed_out"]

    def _walk(self, root: Path, start: Path) -> Iterator[Folder]:
        if start.is_dir():
            yield from self._guard.walk(root, start, self._is_mine)
        else:
            path = folder_path(start.parent)
            yield Folder(path, path[len(folder_path(root)) :], [start.name])

    def _folders(self) -> Iterator[Folder]:
        """This worker's, with only the entries that the job is about."""
        job, private = self._job, self._job["private"]
        globs = FileGlobs(job["glob"], [*map(folder_path, self._guard.roots)]) if job.get("glob", "").strip() else None
        for root, start in job["starts"]:
            start_length = len(folder_path(Path(start)))
            for folder in self._walk(Path(root), Path(start)):
                if self._is_late():
                    return
                for names in (folder.files, folder.folders) if folder.path in private else ():
                    names[:] = [name for name in names if name not in private[folder.path]]
                if not self._is_mine(folder.path):
                    continue
                if not folder.is_readable:
                    self.findings["skipped"].append(folder.path)
                prefixes = {folder.inner, folder.path[start_length:]}
                for names in (folder.files, folder.links) if globs else ():
                    names[:] = [name for name in names if globs and globs.matches(*(each + name for each in prefixes))]
                yield folder

    def entries(self) -> Iterator[tuple[str, int, str]]:
        for folder in self._folders():
            folders = [] if self._job.get("glob") else [f"{name}/" for name in folder.folders]
            yield from ((folder.path + name, 0, "") for name in sorted(folder.files + folder.links + folders))

    def matches(self) -> Iterator[tuple[str, int, str]]:
        from pillion.tools.workspace.line_search import LineSearch

        search = LineSearch(self._job["pattern"], self._job.get("literal", False))
        self.findings["note"] = search.note
        for folder in self._folders():
            secrets = secret_names(folder.inner.split("/")[:-1], folder.files)
            self.findings["secrets"] += len(secrets)
            left_out = {*secrets, *folder.special}
            for name in folder.files:
                if self._is_late():
                    return
                if name not in left_out and (data := self._utf8(path := folder.path + name)) and search.may_match(data):
                    # Redacted first, or a pattern could spell out a key letter by letter.
                    for number, line, column in search.lines(redact(data.decode())):
                        shown = max(0, min(column - MAX_LINE_LENGTH // 3, len(line) - MAX_LINE_LENGTH))
                        yield path, number, line[shown : shown + MAX_LINE_LENGTH].replace("\0", " ")

    def _utf8(self, path: str) -> bytes:
        """With LF line ends, or nothing for a file that cannot be searched. Only a binary one goes unmentioned."""
        try:
            # `read_bytes` would take twice as long for a small file.
            descriptor = os.open(path, READ_FLAGS)
            try:
                data = os.read(descriptor, _FIRST_READ)
            finally:
                os.close(descriptor)
            if looks_binary(data):
                return b""
            if len(data) == _FIRST_READ:
                data = read_bytes(Path(path), MAX_SOURCE_BYTES)
            if data.isascii() and b"\r" not in data:
                return data
            return with_lf(decode_source(data, Path(path))).encode()
        except FileNotFoundError:
            return b""
        except (OSError, Unreadable):
            self.findings["skipped"].append(path)
            return b""


def main() -> None:
    # If Pillion is killed meanwhile, nobody else would end a runaway pattern. This timer works even inside `re`.
    faulthandler.dump_traceback_later(_LAST_SECONDS, exit=True)
    warnings.simplefilter("ignore")
    job = json.load(sys.stdin)
    scan = Scan(job)
    found, limit = (scan.matches(), MAX_MATCHES) if "pattern" in job else (scan.entries(), MAX_LISTED)
    try:
        scan.findings["found"] = list(itertools.islice(found, limit + 1))
    except (ValueError, PillionError) as error:
        scan.findings["error"] = str(error)
    json.dump(scan.findings, sys.stdout)


if __name__ == "__main__":
    main()
