"""Tells a folder from another that had its path before."""

import os
import sys
from pathlib import Path

_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


def folder_identity(folder: Path) -> str:
    """When it was made. Its inode number is second best, since the next folder often gets the same."""
    try:
        status = os.stat(folder)
    except OSError:
        return ""
    made = getattr(status, "st_birthtime", status.st_ctime if sys.platform == "win32" else None)
    return str(made or _linux_birth_time(folder) or status.st_ino)


def _linux_birth_time(folder: Path) -> str | None:
    """`os.stat` lacks it there."""
    import ctypes

    statx, result = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, result):
        return None
    is_known = int.from_bytes(result.raw[:4], sys.byteorder) & _STATX_BTIME
    return result.raw[_BTIME_OFFSET : _BTIME_OFFSET + 12].hex() if is_known else None
