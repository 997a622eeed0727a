"""`@file` and `/command` in a typed line: what they name, and their completion."""

import contextlib
import os
import re
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion_client import Sidecar, SidecarError
from pillion_protocol.chat import FileReference
from pillion_protocol.files import FindFilesParams

# Not the @ of a mail address. Chinese sets no space before it.
_AT = r"(?<![A-Za-z0-9_.@/-])@"
_BARE = r'[^\s"@，。、；：？！]'
_MENTION = re.compile(rf'{_AT}(?:"([^"\n]+)"|({_BARE}+))')
_BEING_TYPED = re.compile(rf'{_AT}(?:"([^"\n]*)|({_BARE}*))\Z')
# Nor after it: @main.py里有什么
_BEFORE_CHINESE = re.compile(r".*?\.[A-Za-z0-9]+(?=[^\x00-\x7f])")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
# Of several lines: an indented one, or one that an @ leads, in a comment or a diff too. The first may start a sentence.
_CODE_LINE = re.compile(r"^[ \t].*|(?<=\n)[ \t*#/+>-]*@.*|\A@\S+$", re.MULTILINE)
# A decorator's call, a matrix product, a shell's or Perl's sigil, or an address with a name that is not ASCII.
_NO_FILE = re.compile(r'@[\w.]*[({\[]|(?<=[])}$%\\["\'+])@|(?<=\w)@[\w.-]+\.(?:com|org|net|edu|gov|cn|io)\b')
# A path such as /etc/hosts is none.
_COMMAND = re.compile(r"(/[\w:.-]*)(?:\s+(.*))?", re.DOTALL)
_LONGEST_PATH = 500
_OFFERED = 20
_REPORTED = 5


def split_command(line: str) -> tuple[str, str] | None:
    found = _COMMAND.fullmatch(line)
    return (found[1], (found[2] or "").strip()) if found else None


def _named_path(mention: re.Match[str], folder: Path) -> Path | None:
    """Only one in the workspace: a pasted `curl -d @/etc/hosts` must attach nothing."""
    quoted, bare = mention.groups()
    for name in [quoted] if quoted else [bare, _trimmed(bare)]:
        path = Path(os.path.normpath(folder / name))
        if folder in path.parents and os.path.exists(path):
            return path
    return None


def _trimmed(bare: str) -> str:
    """Without what the sentence adds to the name."""
    found = _BEFORE_CHINESE.match(bare)
    return found[0] if found else bare.rstrip(".,;:!?)'`")


def mentioned_files(text: str, folder: Path) -> list[FileReference]:
    paths = dict.fromkeys(_named_path(mention, folder) for mention in _MENTION.finditer(text))
    return [FileReference(uri=path.as_uri()) for path in paths if path]


def unmatched_mentions(text: str, folder: Path) -> list[str]:
    """The names that seem meant for a file and attach none. Code and mail addresses are not among them."""
    prose = _CODE.sub(" ", text)
    if "\n" in text:
        prose = _CODE_LINE.sub(" ", prose)
    names: dict[str, None] = {}
    for mention in _MENTION.finditer(prose):
        name = mention[1] or _trimmed(mention[2])
        if name and not _NO_FILE.match(prose, mention.start()) and not _named_path(mention, folder):
            names[name] = None
            if len(names) == _REPORTED:
                break
    return list(names)


async def why_not_attached(name: str, sidecar: Sidecar) -> str:
    shown = one_line(name, 80)
    with contextlib.suppress(SidecarError):
        for file in (await sidecar.find_files(FindFilesParams(query=encodable(name), limit=1))).files:
            return tr(
                "@{name} is no path in this folder, so it was not attached. Tab after it offers {path}.",
                name=shown,
                path=one_line(file.path, _LONGEST_PATH),
            )
    return tr("@{name} is no path in this folder, so it was not attached.", name=shown)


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
