"""The files that a command under bubblewrap sees in place of those that it must not read."""

import functools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pillion.core.guard import redact
from pillion.core.text import sha256
from pillion.tools.shell.confinement import Confinement, is_under
from pillion.tools.shell.git_folders import git_controls, text_of

# A comment, so that a program which loads an optional `.env` goes on without it.
_NOTICE = "# Pillion's sandbox hides this file.\n"
_SIGN_IN = re.compile(r"(?<=://)[^\s/@]{1,500}@|^[ \t]*extraheader[ \t]*=.*", re.IGNORECASE | re.MULTILINE)
# Takes the index and the hidden paths, and leaves /tmp/index if git tracks any of them.
_MARK_UNCHANGED = """
index=$1; shift
git --literal-pathspecs ls-files -z -- "$@" > /tmp/tracked && test -s /tmp/tracked && cp -p "$index" /tmp/index &&
GIT_INDEX_FILE=/tmp/index git update-index --no-split-index --assume-unchanged -z --stdin < /tmp/tracked
"""
# Takes a command's words, its working folder, and the folder that it gets as /tmp. Says whether it succeeded.
RunInside = Callable[[Sequence[str], Path, Path], bool]


@functools.lru_cache(16)
def _cleaned(config: str) -> str:
    return redact(_SIGN_IN.sub("", config))


class Substitutes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # By the real index: what its copy was made from, and the copy.
        self._indexes: dict[Path, tuple[object, Path | None]] = {}

    def _file_with(self, text: str) -> Path:
        if not (path := self._folder / sha256(text)).exists():
            path.write_text(text, "utf-8")
        return path

    def for_hidden(self, view: Confinement) -> dict[str, Path]:
        notice = self._file_with(_NOTICE)
        return {path: notice for path in view.hidden if not os.path.isdir(path)}

    def _without_passwords(self, configs: Iterable[str]) -> dict[str, Path]:
        texts = {os.path.realpath(config): text_of(Path(config)) for config in configs}
        return {path: self._file_with(clean) for path, text in texts.items() if (clean := _cleaned(text)) != text}

    def for_git(self, view: Confinement, run_inside: RunInside) -> dict[str, Path]:
        """Configs without their passwords, and an index by which a hidden file is unchanged.

        With the real index, `git diff` would print a tracked secret as removed lines.
        """
        found = self._without_passwords(path for path in view.git_configs if not is_under(path, view.hidden))
        for spelt, real in view.repositories.items():
            top, folders = os.path.dirname(spelt), [Path(each) for each in git_controls(Path(spelt)).folders or [real]]
            if is_under(real, view.hidden) or not is_under(real, [*view.readable, *view.writable]):
                continue
            found |= self._without_passwords(
                f"{folder}/config" for folder in folders if not (folder / "config").is_symlink()
            )
            hidden, index = [path for path in view.hidden if is_under(path, [top])], folders[0] / "index"
            is_plain = index.is_file() and not index.is_symlink()
            if hidden and is_plain and (copy := self._index(index, Path(top), hidden, run_inside)):
                found[os.path.realpath(index)] = copy
        return found

    def _index(self, index: Path, top: Path, hidden: list[str], run_inside: RunInside) -> Path | None:
        status = index.stat()
        stamp = (status.st_ino, status.st_size, status.st_ctime_ns, hidden)
        made_from, copy = self._indexes.get(index, (None, None))
        if made_from != stamp:
            scratch, copy = Path(tempfile.mkdtemp(dir=self._folder)), self._folder / sha256(repr(index))
            # Inside the sandbox, since git runs what the repository's config names.
            is_made = run_inside(["/bin/sh", "-c", _MARK_UNCHANGED, "sh", str(index), *hidden], top, scratch)
            if is_made and not (scratch / "index").is_symlink():
                (scratch / "index").replace(copy)
            else:
                copy = None
            shutil.rmtree(scratch, ignore_errors=True)
            self._indexes[index] = (stamp, copy)
        return copy
