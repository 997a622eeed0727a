"""Where git keeps ignore patterns besides .gitignore. Its files are read as text, since git itself may run hooks."""

import os
import re
from collections.abc import Iterator

from pillion.core.errors import Unreadable
from pillion.core.ignore_patterns import read_loosely

_SETTING = re.compile(r'^[ \t]*(?:\[([^\]\n]*)\][ \t]*)?(?:([\w-]+)[ \t]*=[ \t]*((?:"[^"\n]*"|[^#;\n"])*))?', re.M)
_MAX_INCLUDE_DEPTH = 3
_MAX_INCLUDES = 10


def _text(path: str) -> str:
    try:
        return read_loosely(path)
    except (FileNotFoundError, Unreadable, ValueError):
        return ""


def _named_files(config: str, depth: int = 0) -> Iterator[str]:
    """Each value of `core.excludesFile`, in order."""
    section, includes = "", 0
    for heading, key, written in _SETTING.findall(_text(config)):
        section = heading.strip().lower() or section
        value = os.path.expanduser(written.strip().replace('"', "").replace("\\\\", "\\").replace("\0", ""))
        if (section, key.lower()) == ("core", "excludesfile"):
            yield value
        elif (section, key.lower()) == ("include", "path") and depth < _MAX_INCLUDE_DEPTH and includes < _MAX_INCLUDES:
            includes += 1
            yield from _named_files(os.path.join(os.path.dirname(config), value), depth + 1)


def _common_folder(top: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names the folder."""
    folder = os.path.join(top, ".git")
    if (pointer := _text(folder)).startswith("gitdir:"):
        folder = os.path.join(top, pointer.removeprefix("gitdir:").strip())
    return os.path.join(folder, _text(os.path.join(folder, "commondir")).strip())


def excludes_text(top: str) -> str:
    """The patterns of the user's global file, then those of the repository at `top`, which win."""
    shared = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    chosen, common = os.environ.get("GIT_CONFIG_GLOBAL"), _common_folder(top)
    configs = [chosen] if chosen else [os.path.join(shared, "config"), os.path.expanduser("~/.gitconfig")]
    named = [name for config in (*configs, os.path.join(common, "config")) for name in _named_files(config)]
    personal = os.path.join(top, named[-1]) if named else os.path.join(shared, "ignore")
    return f"{_text(personal)}\n{_text(os.path.join(common, 'info', 'exclude'))}".strip("\n")
