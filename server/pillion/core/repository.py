"""Where a folder lies in its repository. Git is never run, since a workspace's config could make it run anything."""

import os
from pathlib import Path


def folders_from_root(folder: Path) -> list[Path]:
    """The repository's root, each folder on the way down, and `folder`, a real path. Outside a repository, it alone.

    `.git` is a folder, or a file in a worktree or a submodule. A repository in or above the user's home holds their
    dotfiles and is no project, and one that belongs to another user may have been planted in a shared folder.
    """
    # In plain strings, since this runs before every request.
    each, steps = str(folder), 0
    while not os.access(os.path.join(each, ".git"), os.F_OK):
        if each == (each := os.path.dirname(each)):
            return [folder]
        steps += 1
    if not steps or Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(each):
        return [folder]
    if not _have_one_owner(Path(each, ".git"), folder):
        return [folder]
    return [*reversed(folder.parents[:steps]), folder]


def _have_one_owner(first: Path, second: Path) -> bool:
    try:
        return first.stat().st_uid == second.stat().st_uid
    except OSError:
        return False
