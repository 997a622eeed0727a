"""The one guard that decides whether a file's text may go to a model. All of it blocks, so call it in a thread.

A path is judged as it is written and with its links followed. Text is judged by `holds_secret`, or cleaned by `redact`.
"""

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pillion.core.errors import Unreadable
from pillion.core.files import MAX_TEXT_BYTES, read_text, unreadable
from pillion.core.guard.content import REDACTED, Redactor, holds_secret, redact, secret_spans
from pillion.core.guard.exclusions import Exclusions, absolute_among, spelled_out
from pillion.core.guard.hiding import USER_SECRETS, Hiding, Survey, at_top_of, outermost
from pillion.core.guard.names import may_hold_secrets, secret_names
from pillion.core.language import tr
from pillion.core.walk import Folder, folder_path, walk

# The search's workers use the guard, and must start without the settings and the database.
if TYPE_CHECKING:
    from pillion.core.home import Home

__all__ = [
    "REDACTED",
    "Guard",
    "Objection",
    "Redactor",
    "holds_secret",
    "is_within",
    "personal_places",
    "redact",
    "secret_spans",
]

_hiding = Hiding()


@dataclass(frozen=True)
class Objection:
    # A `secret` may go to a model if the user agrees to it. What is `excluded` never does.
    kind: Literal["secret", "excluded"]
    # For people, to follow a path and a colon.
    cause: str

    def error(self, path: Path | str) -> Unreadable:
        return unreadable(path, self.cause)


def _excluded(source: str) -> Objection:
    return Objection("excluded", tr("{source} keeps it from the model", source=source))


def _secret_name() -> Objection:
    return Objection("secret", tr("it may hold secrets"))


def _real(path: Path | str) -> Path:
    # A second pass, because `realpath` stops following links once it has met a loop.
    return Path(os.path.realpath(os.path.realpath(path)))


def is_within(path: Path, folder: Path) -> bool:
    """Blind to case, as the file systems of macOS and Windows are."""
    return list(map(str.casefold, path.parts[: len(folder.parts)])) == list(map(str.casefold, folder.parts))


def personal_places(home: "Home") -> list[Path]:
    """Home, and the rules and settings that it keeps elsewhere, such as in a dotfiles folder that is now open."""
    settings = home.settings()
    links = [entry for pattern in ("*", "prompts/*", "skills/*", "tools/*") for entry in home.path.glob(pattern)]
    places = [home.path, *filter(Path.is_symlink, links)]
    if isinstance(rules := settings.values.get("rules", {}).get("path"), str):
        places.append(settings.resolve_path(rules))
    return list(map(_real, places))


@dataclass(frozen=True)
class Guard:
    """Holds the settings of one moment, so make one for each job with `Guard.of`."""

    roots: Sequence[Path]
    home: Path
    deny_paths: Sequence[str] = ()

    @staticmethod
    def of(home: "Home", roots: Sequence[Path] = ()) -> "Guard":
        """Raises NotConfigured while config.toml is broken, since what it denies is then unknown."""
        settings = home.settings()
        denied = settings.values.get("tools", {}).get("deny_paths", [])
        if not isinstance(denied, list) or not all(isinstance(each, str) for each in denied):
            raise settings.mistake(tr("tools.deny_paths must be a list of globs"))
        return Guard(roots, _real(home.path), denied)

    def judge(self, path: Path, text: str | None = None, *, within: Path | None = None) -> Objection | None:
        """`within` is a folder that stands in for the workspace, such as a skill's own, which may be in home."""
        real, within = _real(path), within and _real(within)
        places = [(each, self._root_of(each, within)) for each in {real, _real(path.parent) / path.name, path}]
        places = [(each, root) for each, root in places if each == real or (root and ".." not in each.parts)]
        for each, root in places:
            if source := self._excluded_by(each, root):
                return _excluded(source)
        if is_within(real, self.home) and not is_within(self._root_of(real, within) or Path(), self.home):
            return Objection("excluded", tr("it is in Pillion's own folder"))
        names = [[path.name], *(each.relative_to(root or each.anchor).parts for each, root in places)]
        if not os.path.isdir(real) and any(map(may_hold_secrets, names)):
            return _secret_name()
        if text and holds_secret(text):
            return Objection("secret", tr("it holds what looks like a key or a password"))
        return None

    def judge_files(self, folder: Path, names: Sequence[str]) -> dict[str, Objection]:
        """`judge` for many files of one real folder, none of them a link. Only those with an objection are given."""
        root, path = self._root_of(folder, None), folder_path(folder)
        exclusions, source = self._in_folder(folder, root)
        found = dict.fromkeys(secret_names(folder.relative_to(root or folder.anchor).parts, names), _secret_name())
        for name in names if source or exclusions.lists else ():
            if cause := source or exclusions.source_for(path + name):
                found[name] = _excluded(cause)
        return found

    def read_text(self, path: Path, limit: int = MAX_TEXT_BYTES, *, within: Path | None = None) -> str:
        """For where nobody can be asked: any objection to the path is Unreadable, and the text is redacted."""
        if objection := self.judge(path, within=within):
            raise objection.error(path)
        return redact(read_text(path, limit))

    def walk(
        self, root: Path, start: Path | None = None, wants_files: Callable[[str], bool] | None = None
    ) -> Iterator[Folder]:
        """`walk`, without what is excluded and without the other roots. Names that may hold secrets stay."""
        first, source = self._exclusions(root).descend(root, start or root)
        waiting = {folder_path(start or root): first}
        apart = {folder_path(each) for each in (self.home, *self.roots)}
        for folder in () if source else walk(root, start, wants_files):
            exclusions = waiting.pop(folder.path).with_files_of(folder.path, folder.names)
            exclusions.take_out_of(folder)
            folder.folders[:] = [name for name in folder.folders if f"{folder.path}{name}/" not in apart]
            yield folder
            waiting.update((f"{folder.path}{name}/", exclusions) for name in folder.folders)

    def survey(self, root: Path) -> Survey:
        """What a sandbox must hide, and keep from changing. `.git` and installed packages stay in sight."""
        exclusions, source = self._exclusions(root).descend(root, root)
        return Survey([root], []) if source else _hiding.survey(root, exclusions, [folder_path(self.home)])

    def hidden_elsewhere(self) -> list[Path]:
        """Also to hide: home, the keys in the user's folder, and the absolute entries of `deny_paths`."""
        user, denied = Path.home(), absolute_among(spelled_out(self.deny_paths), self.roots)
        named = [
            path for each in denied for path in glob.glob(each.removesuffix("/**"), recursive=True, include_hidden=True)
        ]
        return outermost([self.home, *at_top_of(user), *(user / each for each in USER_SECRETS), *named])

    def _root_of(self, path: Path, within: Path | None) -> Path | None:
        """The outermost, so that opening an inner folder as well lifts nothing."""
        holders = [root for root in self.roots if path.is_relative_to(root)]
        if within and path.is_relative_to(within) and (not holders or is_within(within, self.home)):
            return within
        return min(holders, key=lambda root: len(root.parts), default=None)

    def _exclusions(self, root: Path) -> Exclusions:
        holders = {root, *(each for each in self.roots if root.is_relative_to(each))}
        return Exclusions(sum((Exclusions.of_settings(self.deny_paths, each).lists for each in holders), ()))

    def _in_folder(self, folder: Path, root: Path | None) -> tuple[Exclusions, str | None]:
        """What holds for a folder's entries, and the list that excludes the whole folder."""
        inner = [each for each in self.roots if folder.is_relative_to(each)]
        settings = self._exclusions(max(inner, key=lambda each: len(each.parts), default=root or Path(folder.anchor)))
        exclusions, source = settings.descend(root or folder, folder)
        return exclusions.with_files_of(folder_path(folder)), source

    def _excluded_by(self, path: Path, root: Path | None) -> str | None:
        exclusions, source = self._in_folder(path if path == root else path.parent, root)
        return source or exclusions.source_for(folder_path(path) if os.path.isdir(path) else path.as_posix())
