"""The paths that a sandbox must hide. Ignored files count, since that is what most secrets are."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pillion.core.file_cache import is_settled
from pillion.core.guard.exclusions import Exclusions
from pillion.core.guard.names import PACKAGE_FOLDERS, SECRET_FOLDERS, plain_name, secret_names
from pillion.core.walk import Folder, folder_path, list_folder

# Under the user's folder, besides those at its top, which are known by their names.
USER_SECRETS = (
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".docker/config.json",
    ".cache/huggingface/token",
    ".gem/credentials",
    ".local/share/keyrings",
    ".m2/settings.xml",
    ".terraform.d/credentials.tfrc.json",
    "Library/Keychains",
)


class _Listed(NamedTuple):
    stamp: object
    folder: Folder
    secrets: list[str]


class Hiding:
    """Remembers each folder's listing, so that the next call costs one `stat` for each folder that has not changed."""

    def __init__(self) -> None:
        self._listed: dict[Path, dict[str, _Listed]] = {}

    def under(self, root: Path, exclusions: Exclusions, private: Collection[str]) -> list[Path]:
        before, now, hidden = self._listed.get(root, {}), {}, []
        waiting = [(folder_path(root), "", exclusions)]
        while waiting:
            path, inner, exclusions = waiting.pop()
            _, folder, secrets = now[path] = _listed(path, inner, before.get(path))
            if not folder.is_readable and os.path.isdir(path):
                hidden.append(path)
            exclusions = exclusions.with_files_of(path, folder.names)
            hidden += [path + name for name in secrets]
            if exclusions.lists:
                hidden += [path + name for name in folder.files + folder.links if exclusions.source_for(path + name)]
            for name in folder.folders:
                child = f"{path}{name}/"
                # Assistants' ignore files list packages to save tokens, and no test would run without them.
                has_packages = name in PACKAGE_FOLDERS or (exclusions.lists and os.path.exists(f"{child}pyvenv.cfg"))
                applying = exclusions.only_settings() if has_packages else exclusions
                if plain_name(name) in SECRET_FOLDERS or child in private or applying.source_for(child):
                    hidden.append(child)
                elif name != ".git" and (applying.lists or not has_packages):
                    waiting.append((child, f"{inner}{name}/", applying))
        self._listed[root] = now
        return outermost(hidden)


def _listed(path: str, inner: str, before: _Listed | None) -> _Listed:
    try:
        status = os.stat(path)
        stamp = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns) if is_settled(status.st_ctime_ns) else None
    except OSError:
        stamp = None
    if before and stamp and before.stamp == stamp:
        return before
    folder = list_folder(path, inner)
    secrets = secret_names(inner.split("/")[:-1], folder.files + folder.links)
    # A link is hidden by hiding what it leads to. `.env` may lead to a virtual environment.
    secrets = [name for name in secrets if not os.path.isdir(path + name)]
    return _Listed(stamp, folder, secrets + [name for name in folder.links if plain_name(name) in SECRET_FOLDERS])


def at_top_of(folder: Path) -> list[str]:
    listed = _listed(path := folder_path(folder), "", None)
    return [path + name for name in (*listed.secrets, *SECRET_FOLDERS.intersection(listed.folder.folders))]


def outermost(paths: Collection[str | Path]) -> list[Path]:
    """Their real paths, without those that are missing or lie inside another."""
    kept: list[Path] = []
    for path in sorted({Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept
