"""Reading people's text files, and replacing files so that a crash leaves the old content or the new."""

import codecs
import contextlib
import errno
import io
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from pillion.core.errors import Unreadable, WriteFailed
from pillion.core.language import tr
from pillion.core.text import is_text, with_lf

MAX_TEXT_BYTES = 1024 * 1024
MAX_SOURCE_BYTES = 16 * 1024 * 1024
# The undo keeps no copy of a larger file.
MAX_UNDO_BYTES = 32 * 1024 * 1024
# As git does, a workspace's file is told from a binary one by its start.
_TELLING_START = 8000
# Without O_NONBLOCK, opening a named pipe would wait for a writer.
READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_WINDOWS_REPLACE_TRIES = 20
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}


def unreadable(path: Path | str, cause: str) -> Unreadable:
    return Unreadable(tr("Cannot read {path}: {cause}.", path=path, cause=cause), cause=cause)


def read_failed(path: Path | str, error: OSError) -> Unreadable:
    return unreadable(path, error.strerror or type(error).__name__)


def no_such_file(path: Path | str) -> Unreadable:
    return unreadable(path, tr("there is no such file"))


def dangling_link(path: Path | str) -> Unreadable:
    return unreadable(path, tr("it links to a missing file"))


def link_out_of_workspace(path: Path | str) -> Unreadable:
    return unreadable(path, tr("it is a link that leaves the workspace"))


def not_regular(path: Path | str) -> Unreadable:
    return unreadable(path, tr("it is not a regular file"))


def not_utf8(path: Path | str) -> Unreadable:
    return unreadable(path, tr("it is not UTF-8; save it as UTF-8"))


def write_failed(path: Path, error: OSError) -> WriteFailed:
    cause = error.strerror or type(error).__name__
    return WriteFailed(tr("Cannot write {path}: {cause}.", path=path, cause=cause))


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """Raises FileNotFoundError for a missing file, which is often no fault, and Unreadable for all else."""
    try:
        descriptor = os.open(path, READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISDIR(status.st_mode):
                raise unreadable(path, tr("it is a folder"))
            if not stat.S_ISREG(status.st_mode):
                raise not_regular(path)
            if status.st_size > limit:
                raise unreadable(path, tr("it is larger than {limit:,} bytes", limit=limit))
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall()
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        raise
    except OSError as error:
        raise read_failed(path, error) from None


def _binary(path: Path) -> Unreadable:
    return unreadable(path, tr("it is binary, not UTF-8 text"))


def _decoded(data: bytes, path: Path) -> str:
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    return text


def decode_text(data: bytes, path: Path) -> str:
    """UTF-8, or UTF-16 with a byte order mark. Line ends stay as they are."""
    if not is_text(text := _decoded(data, path)):
        raise _binary(path)
    return text


def looks_binary(data: bytes) -> bool:
    return data.find(0, 0, _TELLING_START) >= 0 and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode_source(data: bytes, path: Path) -> str:
    """As `decode_text`, for a workspace's file, such as a log, which a stray control character must not hide."""
    if looks_binary(data) or "\0" in (text := _decoded(data, path))[: _TELLING_START // 4]:
        raise _binary(path)
    return text


def encode_like(stored: bytes, text: str) -> bytes:
    """In the encoding of a file's bytes, and with their byte order mark."""
    mark = next(filter(stored.startswith, _MARKS))
    return mark + text.encode(_MARKS[mark])


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text with LF line ends. Raises as `read_bytes` does."""
    return with_lf(decode_text(read_bytes(path, limit), path))


def is_link(entry: os.DirEntry[str]) -> bool:
    """Counts the junctions of Windows too."""
    if sys.platform == "win32":
        return entry.is_symlink() or entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return entry.is_symlink()


def make_private_folder(folder: Path) -> None:
    """`mkdir(parents=True)` would give the parents the default mode."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def create_private_file(path: Path) -> None:
    """Make an empty file unless one is there. It never touches an existing file, on which SQLite may hold locks."""
    make_private_folder(path.parent)
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def ensure_private_file(path: Path) -> Path:
    """As `create_private_file`, but raises WriteFailed, or Unreadable for a link whose drive may be away."""
    try:
        create_private_file(path)
    except OSError as error:
        raise write_failed(path, error) from None
    if os.path.islink(path) and not os.path.exists(path):
        raise dangling_link(path)
    return path


@contextlib.contextmanager
def draft_beside(target: Path, shown: Path) -> Iterator[Path]:
    """A name to write under and then rename. It is gone afterwards, and a fault is WriteFailed for `shown`."""
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        yield draft
    except OSError as error:
        raise write_failed(shown, error) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_atomic(path: Path, data: bytes | Iterable[bytes], new_mode: int = 0o600) -> None:
    """Replace the file durably, or raise WriteFailed and change nothing. A symlink stays a link, and a mode stays."""
    target = Path(os.path.realpath(path))
    with draft_beside(target, path) as draft:
        make_private_folder(target.parent)
        mode = new_mode
        with contextlib.suppress(FileNotFoundError):
            mode = stat.S_IMODE(target.stat().st_mode)
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # For Linux's access lists and other extended attributes.
            with contextlib.suppress(OSError):
                shutil.copystat(target, draft)
                os.utime(draft)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "darwin":
                import fcntl

                # There a plain fsync leaves the data in the drive's cache. Network file systems lack this one.
                with contextlib.suppress(OSError):
                    fcntl.fcntl(file, fcntl.F_FULLFSYNC)
        draft.chmod(mode)
        _replace(draft, target)


def overwrite(path: Path, data: bytes) -> None:
    """As `write_atomic`, for a file that people keep themselves.

    A new file would leave its other hard links and its owner behind, so such a file is written in place.
    """
    if not os.path.exists(path):
        return write_atomic(path, data)
    try:
        status = path.stat()
        is_mine = sys.platform == "win32" or (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid())
        if status.st_nlink == 1 and is_mine:
            return write_atomic(path, data)
        with open(path, "r+b", buffering=0) as file:
            before = file.readall()
            try:
                _fill(file, data)
            except OSError:
                # The old text's blocks are still the file's, so this works on a full disk.
                _fill(file, before)
                raise
    except OSError as error:
        raise write_failed(path, error) from None


def _fill(file: io.FileIO, data: bytes) -> None:
    file.seek(0)
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
    file.truncate()
    os.fsync(file.fileno())


def _replace(draft: Path, target: Path) -> None:
    if sys.platform == "win32":
        # Windows refuses while a reader or a virus scanner has the target open.
        for _ in range(_WINDOWS_REPLACE_TRIES):
            with contextlib.suppress(PermissionError):
                return os.replace(draft, target)
            time.sleep(0.05)
    os.replace(draft, target)
    # The new name is durable once its folder is. Windows and some file systems cannot sync a folder.
    with contextlib.suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
