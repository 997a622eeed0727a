"""The sandbox on Linux: an empty file system with mounts for what may be seen, and no network."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pillion.core.errors import TooLarge
from pillion.tools.shell.confinement import Confinement, is_under

TEMPORARY = "/tmp"
# Apart from the read-only way to a workspace that is itself under /tmp.
TMPDIR = f"{TEMPORARY}/sandbox"
# bubblewrap takes 9,000 arguments, and slows down long before that.
MAX_MOUNTS = 2000
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")


def _isolated(program: str, joined: bool) -> list[str]:
    """`joined` means that it starts in a private network already."""
    return [program, *_ISOLATION, *(["--share-net"] if joined else [])]


def trial(program: str, *, joined: bool = False) -> list[str]:
    mounts = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
    return [*_isolated(program, joined), *mounts, "/bin/sh", "-c", ":"]


def wrap(
    program: str,
    view: Confinement,
    temporary: Path,
    substitutes: Mapping[str, Path],
    cwd: Path,
    network: Sequence[str] = (),
) -> list[str]:
    """The words to put before a command.

    `substitutes` has a file for each hidden file, and may replace others. `network` enters a shared private one.
    """
    mounts = {path: ["--bind", path] for path in (*view.writable, *view.fixed)}
    mounts |= {path: ["--ro-bind", path] for path in view.readable}
    mounts |= {path: ["--tmpfs"] for path in view.hidden}
    mounts |= {path: ["--ro-bind", str(source)] for path, source in substitutes.items()}
    mounts |= {path: ["--symlink", real] for path, real in view.links.items()}
    if not is_under(user := os.path.expanduser("~"), mounts):
        mounts[user] = ["--dir"]
    if len(mounts) > MAX_MOUNTS:
        raise TooLarge(f"The sandbox would have to hide or protect over {MAX_MOUNTS} files. Use unsandboxed.")
    if not is_under(TEMPORARY, mounts):
        # The way to a folder under /tmp must not lead through what commands can rearrange.
        for name in {path.split("/")[2] for path in mounts if path.startswith(f"{TEMPORARY}/")}:
            if (temporary / name).is_symlink():
                (temporary / name).unlink()
            if mounts.get(f"{TEMPORARY}/{name}", ["--dir"]) == ["--dir"]:
                mounts[f"{TEMPORARY}/{name}"] = ["--tmpfs"]
        mounts[TEMPORARY] = ["--bind", str(temporary)]
    with contextlib.suppress(OSError):
        (temporary / os.path.basename(TMPDIR)).mkdir()
    ordered = sorted(mounts, key=lambda path: f"{path}/")
    empty = ["/", *(path for path in ordered if mounts[path] == ["--tmpfs"])]
    return [
        *(*network, *_isolated(program, bool(network)), "--dev", "/dev", "--proc", "/proc"),
        *(word for path in ordered for word in (*mounts[path], path)),
        # Or a write there would seem to succeed, and be lost.
        *(word for path in empty for word in ("--remount-ro", path)),
        *("--chdir", str(cwd), "--"),
    ]
