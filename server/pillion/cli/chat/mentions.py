"""`@file` and `/command` in a typed line: what they name, and their completion."""

import contextlib
import os
import re
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from pillion.core.text import encodable, one_line
from pillion_client import Sidecar, SidecarError
from pillion_protocol.chat import FileReference
from pillion_protocol.files import FindFilesParams

# Not the @ of a mail address. Chinese sets no space before it.
_AT = r"(?<![A-Za-z0-9_.@/-])@"
_BARE = r'[^\s"@，。、；：？！]'
_MENTION = re.compile(rf'{_AT}(?:"([^"\n]+)"|({_BARE}+))')
_BEING_TYPED = re.compile(rf'{_AT}(?:"([^"\n]*)|({_BARE}*))\Z')
# A path such as /etc/hosts is none.
_COMMAND = re.compile(r"(/[\w:.-]*)(?:\s+(.*))?", re.DOTALL)
_LONGEST_PATH = 500
_OFFERED = 20


def split_command(line: str) -> tuple[str, str] | None:
    found = _COMMAND.fullmatch(line)
    return (found[1], (found[2] or "").strip()) if found else None


def mentioned_files(text: str, folder: Path) -> list[FileReference]:
    """Only those in the workspace: a pasted `curl -d @/etc/hosts` must attach nothing."""
    paths: dict[Path, None] = {}
    for quoted, bare in _MENTION.findall(text):
        for name in [quoted] if quoted else [bare, bare.rstrip(".,;:!?)'`")]:
            path = Path(os.path.normpath(folder / name))
            if folder in path.parents and os.path.exists(path):
                paths[path] = None
                break
    return [FileReference(uri=path.as_uri()) for path in paths]


def _being_typed(document: Document) -> re.Match[str] | None:
    return _BEING_TYPED.search(document.text_before_cursor[-_LONGEST_PATH:])


def is_completable(document: Document) -> bool:
    return bool(_being_typed(document) or re.fullmatch(r"/\S*", document.text_before_cursor))


class LineCompleter(Completer):
    def __init__(self, sidecar: Sidecar, commands: Callable[[], Mapping[str, str]]) -> None:
        self._sidecar = sidecar
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        if (typed := document.text_before_cursor).startswith("/"):
            for name, purpose in self._commands().items():
                if name.startswith(typed):
                    yield Completion(name, -len(typed), display_meta=one_line(purpose, 60))

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion]:
        for completion in self.get_completions(document, complete_event):
            yield completion
        if typed := _being_typed(document):
            with contextlib.suppress(SidecarError):
                params = FindFilesParams(query=encodable(typed[1] or typed[2] or ""), limit=_OFFERED)
                for file in (await self._sidecar.find_files(params)).files:
                    written = file.path if re.fullmatch(f"{_BARE}+", file.path) else f'"{file.path}"'
                    yield Completion(f"@{written} ", -len(typed[0]), display=file.path)
