"""The paths that a sandbox must hide. Ignored files count, since that is what most secrets are."""

import os
import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pillion.core.file_cache import stamp_of
from pillion.core.guard.exclusions import IGNORE_FILES, Exclusions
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


class Survey(NamedTuple):
    # Real files and folders, none inside another.
    hidden: list[Path]
    # What a command may read but not change: each `.git`, and each assistant's ignore file.
    controls: list[Path]
    # Every folder that was looked into.
    folders: Collection[str] = ()


@dataclass
class _Listed:
    stamp: object
    folder: Folder
    secrets: list[str]
    controls: list[str]
    # What the lists make of the folder's entries, kept while they stay the same.
    judged_by: object = None
    hidden: list[str] = field(default_factory=list)
    children: list[tuple[str, str, Exclusions]] = field(default_factory=list)

    def judge(self, exclusions: Exclusions, private: Collection[str]) -> None:
        folder, path = self.folder, self.folder.path
        self.hidden, self.children = [path + name for name in (*self.secrets, *folder.special)], []
        if not folder.is_readable:
            self.hidden.append(path)
        if exclusions.lists:
            self.hidden += [path + name for name in folder.files + folder.links if exclusions.source_for(path + name)]
        for name in folder.folders:
            child = f"{path}{name}/"
            # Assistants' ignore files list packages to save tokens, and no test would run without them.
            has_packages = name in PACKAGE_FOLDERS or _is_virtual_environment(name, child)
            applying = exclusions.only_settings() if has_packages else exclusions
            if plain_name(name) in SECRET_FOLDERS or child in private or applying.source_for(child):
                self.hidden.append(child)
            elif name != ".git" and (applying.lists or not has_packages):
                self.children.append((child, f"{folder.inner}{name}/", applying))


class Hiding:
    """Remembers each folder's listing, so that the next call costs one `stat` for each folder that has not changed."""

    def __init__(self) -> None:
        self._listed: dict[Path, dict[str, _Listed]] = {}
        self._lock = threading.Lock()

    def survey(self, root: Path, exclusions: Exclusions, private: Collection[str]) -> Survey:
        with self._lock:
            before, now, hidden, controls = self._listed.get(root, {}), {}, [], []
            waiting = [(folder_path(root), "", exclusions)]
            while waiting:
                path, inner, exclusions = waiting.pop()
                listed = now[path] = _listed(path, inner, before.get(path))
                if listed.controls:
                    exclusions = exclusions.with_files_of(path, listed.controls)
                    controls += [Path(path, name) for name in listed.controls]
                if listed.judged_by != (exclusions.lists, private):
                    listed.judge(exclusions, private)
                    listed.judged_by = exclusions.lists, private
                hidden += listed.hidden
                waiting += listed.children
            self._listed[root] = now
        return Survey(outermost(hidden), controls, now.keys())


def _is_virtual_environment(name: str, path: str) -> bool:
    """The name counts too, since a command could put a `pyvenv.cfg` into any folder."""
    return "env" in name.casefold() and os.path.exists(f"{path}pyvenv.cfg")


def _listed(path: str, inner: str, before: _Listed | None) -> _Listed:
    stamp = stamp_of(path)
    if before and stamp and before.stamp == stamp:
        return before
    folder = list_folder(path, inner)
    secrets = secret_names(inner.split("/")[:-1], folder.files + folder.links)
    # A link is hidden by hiding what it leads to. `.env` may lead to a virtual environment.
    secrets = [name for name in secrets if not os.path.isdir(path + name)]
    secrets += [name for name in folder.links if plain_name(name) in SECRET_FOLDERS]
    return _Listed(stamp, folder, secrets, sorted(folder.names.intersection((".git", *IGNORE_FILES))))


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
