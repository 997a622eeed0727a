"""A message from the command line: its words, standard input, pipes, files and images."""

import base64
import contextlib
import mimetypes
import os
import select
import stat
import sys
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from pillion.chat.attachments import MAX_ATTACHMENT_LENGTH
from pillion.cli.terminal import warn
from pillion.core.files import decode_text, no_such_file, read_bytes, read_failed, unreadable
from pillion.core.language import tr
from pillion_protocol.chat import FileReference
from pillion_protocol.framing import MAX_FRAME_BYTES

_STDIN = Path("stdin")
_NAMES_OF_STDIN = (Path("-"), Path("/dev/stdin"))
_DESCRIPTOR_FOLDERS = (Path("/dev/fd"), Path("/proc/self/fd"))
_QUIET_SECONDS = 2
_MAX_BYTES_OF_A_CHARACTER = 4
_REPLACEMENT = "\ufffd"
# With more, the whole text is in another encoding.
_MOST_STRAY_SHARE = 0.02


def read_message(words: list[str], paths: list[Path]) -> tuple[str, list[FileReference]]:
    """Standard input is the message, or an attachment where there are words too."""
    # Bytes that the locale could not decode are taken for UTF-8.
    text = " ".join(words).encode(errors="surrogateescape").decode(errors="replace")
    files = [_reference(path) for path in paths if path not in _NAMES_OF_STDIN]
    is_named = any(path in _NAMES_OF_STDIN for path in paths)
    if sys.stdin is None or (sys.stdin.isatty() and not is_named):
        return text, files
    if not words and not is_named:
        return _read(sys.stdin.buffer, _STDIN, MAX_FRAME_BYTES // 8), files
    if is_named or _is_worth_reading():
        piped = _read(sys.stdin.buffer, _STDIN, MAX_ATTACHMENT_LENGTH)
        if is_named or piped.strip():
            files.append(_without_file(_STDIN, piped))
    return text, files


def read_image(path: Path) -> dict[str, str | None]:
    try:
        data = read_bytes(path, MAX_FRAME_BYTES // 2)
    except FileNotFoundError:
        raise no_such_file(path) from None
    mimetypes.add_type("image/webp", ".webp")
    return {"mime_type": mimetypes.guess_type(path)[0], "data": base64.b64encode(data).decode()}


def _reference(path: Path) -> FileReference:
    """The sidecar reads a file itself, but cannot reach this process's pipes."""
    is_descriptor = path.parent in _DESCRIPTOR_FOLDERS
    try:
        if not is_descriptor and not stat.S_ISFIFO(path.stat().st_mode):
            return FileReference(uri=_absolute(path).as_uri())
        with path.open("rb") as stream:
            text = _read(stream, path, MAX_ATTACHMENT_LENGTH)
    except FileNotFoundError:
        raise no_such_file(path) from None
    except OSError as error:
        raise read_failed(path, error) from None
    # A named pipe keeps its name, by which the guard may know it for a secret.
    return _without_file(Path(f"pipe-{path.name}") if is_descriptor else path.resolve(), text)


def _absolute(path: Path) -> Path:
    """Without a leading `..`, which would pass for a link out of the workspace. The guard judges the rest."""
    folder, parts = Path.cwd(), path.parts
    while parts[:1] == ("..",):
        folder, parts = folder.parent, parts[1:]
    return folder.joinpath(*parts).absolute()


def _without_file(name: Path, text: str) -> FileReference:
    return FileReference(uri=f"dropped:{quote(os.fsencode(name))}", text=text)


def _read(stream: BinaryIO, name: Path, limit: int) -> str:
    room = (limit + 1) * _MAX_BYTES_OF_A_CHARACTER
    try:
        data = stream.read(room)
    except OSError as error:
        raise read_failed(name, error) from None
    if len(data) == room or len(text := decode_text(_without_stray_bytes(data, name), name)) > limit:
        raise unreadable(name, tr("it has over {limit:,} characters", limit=limit))
    return text


def _without_stray_bytes(data: bytes, name: Path) -> bytes:
    """A diff or a log may quote a line in another encoding, and nobody can save a pipe anew."""
    text = data.decode(errors="replace")
    stray = text.count(_REPLACEMENT) - data.count(_REPLACEMENT.encode())
    if b"\0" in data or not 0 < stray <= len(text) * _MOST_STRAY_SHARE:
        return data
    warn(tr("! {name} has bytes that are not UTF-8. The model gets a \ufffd for each.", name=name))
    return text.encode()


def _is_worth_reading() -> bool:
    """A slow command in a pipeline is waited for. A pipe that the caller merely left open is not."""
    if sys.platform == "win32":
        return True
    import fcntl

    # nohup leaves a standard input that cannot be read.
    if fcntl.fcntl(sys.stdin, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY:
        return False
    if select.select([sys.stdin], [], [], _QUIET_SECONDS)[0]:
        return True
    source = os.fstat(sys.stdin.fileno())
    # Node gives a child sockets, where a shell makes pipes.
    if stat.S_ISSOCK(source.st_mode) or _is_held_by_a_caller(source):
        warn(tr("! Standard input is open but silent, so it is left out. With `-f -` it is waited for."))
        return False
    warn(tr("Waiting for standard input. To go without it, add `< /dev/null`."))
    return True


def _is_held_by_a_caller(pipe: os.stat_result) -> bool:
    """Whether a process above this one has the pipe's writing end. Only Linux tells."""
    import psutil

    for caller in psutil.Process().parents():
        for link in Path(f"/proc/{caller.pid}/fd").glob("*"):
            with contextlib.suppress(OSError):
                if link.lstat().st_mode & stat.S_IWUSR and os.path.samestat(link.stat(), pipe):
                    return True
    return False
