"""Whether this machine has a sandbox, and a command's way into it. All of it blocks."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pillion.core.errors import NotConfigured
from pillion.core.guard import Guard
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.tools.programs import Program, supervised
from pillion.tools.shell import bubblewrap, seatbelt
from pillion.tools.shell.confinement import Confinement, confine, is_under
from pillion.tools.shell.loopback import Loopback
from pillion.tools.shell.substitutes import Substitutes
from pillion.tools.shell.surveys import Surveys

_TRIAL_SECONDS = 20


def find_sandbox(roots: Sequence[Path]) -> str:
    """The program, once it has been seen to work. Raises NotConfigured, with a `remedy` in its data."""
    if any(Path(os.path.realpath(Path.home())).is_relative_to(root) for root in roots):
        cause = tr("The workspace holds your whole user folder, so no sandbox can confine a command to it.")
        raise NotConfigured(cause, remedy=tr("Open a project's folder."))
    if platform() == "darwin":
        return _tried(*seatbelt.trial())
    if platform() != "linux":
        raise NotConfigured(
            tr("This system has no sandbox for commands."), remedy=tr("On Windows, run Pillion in WSL 2.")
        )
    if not (program := _installed("bwrap", roots)):
        remedy = tr("Install the package bubblewrap, as with `sudo apt install bubblewrap`.")
        raise NotConfigured(tr("There is no sandbox for commands: bubblewrap is not installed."), remedy=remedy)
    return _tried(*bubblewrap.trial(program))


def _installed(name: str, roots: Sequence[Path]) -> str | None:
    """Never one that the workspace brings along."""
    folders = [each for each in os.get_exec_path() if os.path.isabs(each) and not is_under(each, map(str, roots))]
    return shutil.which(name, path=os.pathsep.join(folders))


def platform() -> str:
    """Unlike `sys.platform`, it leaves every branch to be type-checked."""
    return sys.platform


@functools.cache
def _tried(*words: str) -> str:
    """A failure is not cached, so mending it counts at once."""
    try:
        ran = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=_TRIAL_SECONDS)
        if not ran.returncode:
            return words[0]
        cause = ran.stderr.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = type(error).__name__
    remedy = tr(
        "Let bubblewrap make user namespaces: by an AppArmor profile on Ubuntu, or by a container's security options."
    )
    message = tr("The sandbox for commands does not start ({cause}).", cause=one_line(cause, 200))
    raise NotConfigured(message, remedy=remedy if platform() == "linux" else None)


class Confined(NamedTuple):
    program: Program
    view: Confinement


class Sandbox:
    """One session's. Its commands share a temporary folder and a loopback."""

    def __init__(self, home: Home, skill_folders: Callable[[], Sequence[Path]]) -> None:
        self._home = home
        self._skill_folders = skill_folders
        self._surveys = Surveys()
        self._loopback = Loopback()
        self._lock = threading.Lock()
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def _own_folder(self) -> Path:
        # A system's cleaner may remove it during a long session.
        if self._folder is None or not os.path.isdir(f"{self._folder.name}/tmp"):
            self._folder = tempfile.TemporaryDirectory(prefix="pillion-", ignore_cleanup_errors=True)
            os.mkdir(f"{self._folder.name}/tmp")
            self._substitutes = Substitutes(Path(self._folder.name))
        return Path(os.path.realpath(self._folder.name))

    def enclose(self, command: Program, roots: Sequence[Path], *, read_only: bool) -> Confined:
        program = find_sandbox(roots)
        with self._lock:
            temporary = self._own_folder() / "tmp"
            view = confine(self._home, roots, self._skill_folders(), command, self._surveys, read_only=read_only)
            if platform() == "darwin":
                words, env = seatbelt.wrap(view, temporary), _with_temporary(command.env, str(temporary))
                return Confined(supervised(Program([*words, *command.words], env, command.cwd)), view)
            env = _with_temporary(command.env, bubblewrap.TMPDIR)

            def run_inside(words: Sequence[str], cwd: Path, scratch: Path) -> bool:
                words = [*bubblewrap.wrap(program, view, scratch, self._substitutes.for_hidden(view), cwd), *words]
                return not subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, env=env).returncode

            substitutes = self._substitutes.for_hidden(view) | self._substitutes.for_git(view, run_inside)
            # Or a command that may change nothing could have a running server do it.
            network = [] if read_only else self._loopback.entry(program, _installed("nsenter", roots))
            words = bubblewrap.wrap(program, view, temporary, substitutes, command.cwd, network)
            return Confined(Program([*words, *command.words], env, command.cwd, is_contained=True), view)

    def repositories(self, roots: Sequence[Path]) -> list[Path]:
        """Each `.git` in them."""
        guard = Guard.of(self._home, roots)
        return [path for root in roots for path in self._surveys.of(guard, root).controls if path.name == ".git"]

    def close(self) -> None:
        self._surveys.close()
        self._loopback.close()
        if self._folder:
            self._folder.cleanup()


def _with_temporary(env: Mapping[str, str], folder: str) -> dict[str, str]:
    """Caches go there too, since the user's folder cannot be written."""
    caches = {"XDG_CACHE_HOME": f"{folder}/.cache", "npm_config_cache": f"{folder}/.npm", "GOCACHE": f"{folder}/.go"}
    return {**env, **caches, "TMPDIR": folder, "GIT_OPTIONAL_LOCKS": "0", "npm_config_update_notifier": "false"}
