"""What git would run outside the sandbox, and so what a sandboxed command must not write."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from pillion.core.errors import Unreadable
from pillion.core.ignore_patterns import read_loosely

_NAMED_PATH = re.compile(r'^[ \t]*(?:\[.*\][ \t]*)?(hookspath|path|fsmonitor)[ \t]*=[ \t]*"?([^"#;\n\0]+)', re.I | re.M)
# All that `git init`, `git clone` and setting one's name write.
_HARMLESS_LINE = re.compile(
    r'\[(?:core|user|extensions|init|(?:remote|branch) "[\w./-]+")\]|(?:repositoryformatversion|filemode|bare|symlinks'
    r"|logallrefupdates|ignorecase|precomposeunicode|objectformat|refstorage|defaultbranch|name|email|url|fetch|remote"
    r"|merge) = [^\\\r]*|",
    re.IGNORECASE,
)


class GitControls(NamedTuple):
    # Where a worktree's or a submodule's `.git` file leads.
    folders: list[str]
    # The hooks and further settings that its config names.
    runs: list[str]


def text_of(path: Path) -> str:
    try:
        return read_loosely(str(path))
    except (OSError, Unreadable, ValueError):
        return ""


def enclosing_repository(folder: Path) -> Path | None:
    """Its top. One that tracks the user's whole folder is no project."""
    top = next((each for each in (folder, *folder.parents) if os.path.lexists(f"{each}/.git")), None)
    return None if top is None or Path(os.path.realpath(Path.home())).is_relative_to(top) else top


def _linked_folders(dot_git: Path) -> list[Path]:
    """A command could write a `.git` file to get sight of another repository, so that one must agree."""
    if not dot_git.is_file() or not (pointer := text_of(dot_git)).startswith("gitdir:") or "\0" in pointer:
        return []
    own = Path(os.path.realpath(dot_git.parent / pointer.removeprefix("gitdir:").strip()))
    if (back := text_of(own / "gitdir").strip()) and Path(os.path.realpath(own / back)) == dot_git:
        common = Path(os.path.realpath(own / text_of(own / "commondir").strip()))
        return [own, common] if own.parent == common / "worktrees" else []
    is_submodule = any(own.is_relative_to(above / ".git" / "modules") for above in dot_git.parent.parents)
    return [own] if is_submodule and (own / "config").is_file() else []


def git_controls(dot_git: Path) -> GitControls:
    linked, runs = _linked_folders(dot_git), []
    for folder in linked or [dot_git]:
        for key, value in _NAMED_PATH.findall(text_of(folder / "config")):
            start = folder if key.lower() == "path" else dot_git.parent
            runs.append(os.path.normpath(start / os.path.expanduser(value.strip())))
        # A hook is often a link to a tracked script.
        if (hooks := folder / "hooks").is_dir():
            with os.scandir(hooks) as entries:
                runs += [str(hooks), *(entry.path for entry in entries if entry.is_symlink())]
    return GitControls(list(map(str, linked)), [path for path in runs if path != str(dot_git.parent)])


def is_harmless(dot_git: Path) -> bool:
    """Whether it has nothing that could make git run a program."""
    if any(map(os.path.islink, (dot_git, dot_git / "config", dot_git / "hooks"))):
        return False
    if dot_git.is_file():
        # The person's own `git worktree add` or `git submodule add`, which the sandbox could not have done.
        return any(".git" in folder.parts for folder in _linked_folders(dot_git)[:1])
    try:
        hooks = os.listdir(dot_git / "hooks") if os.path.lexists(dot_git / "hooks") else []
        config = read_loosely(str(dot_git / "config")) if os.path.lexists(dot_git / "config") else ""
    except (OSError, Unreadable):
        return False
    return (
        all(name.endswith(".sample") for name in hooks)
        and all(_HARMLESS_LINE.fullmatch(line.strip()) for line in config.split("\n"))
        and not any(
            os.path.lexists(dot_git / name) for name in ("commondir", "config.worktree", "modules", "worktrees")
        )
    )
