"""Starting other people's programs: found on a known PATH, with few variables, and never left behind."""

import asyncio
import contextlib
import os
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pillion.core.errors import InvalidInput, NotFound
from pillion.core.language import tr
from pillion.core.text import one_line

_WINDOWS = sys.platform == "win32"
_INHERITED = (
    *("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"),
    *("APPDATA", "COMSPEC", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"),
)
# An editor that was started from a desktop lacks the folders that a shell's profile adds.
_USUAL_FOLDERS = ("~/.local/bin", "~/.cargo/bin", "~/.volta/bin", "~/.bun/bin", "/opt/homebrew/bin", "/usr/local/bin")
_SUPERVISOR, _SUPERVISOR_REPORT = str(Path(__file__).with_name("supervisor.py")), "pillion-supervisor: "
_TAIL_BYTES = 4000


@dataclass(frozen=True)
class Program:
    words: list[str]
    env: dict[str, str]
    cwd: Path
    # It is a sandbox, which ends with Pillion and takes all inside with it.
    is_contained: bool = False


def prepare(command: Sequence[str], own_env: Mapping[str, str], cwd: Path) -> Program:
    """Raises a PillionError that says what to mend."""
    return supervised(located(command, own_env, cwd))


def supervised(program: Program) -> Program:
    if _WINDOWS:
        return program
    return replace(program, words=[sys.executable, "-I", "-S", _SUPERVISOR, str(os.getpid()), *program.words])


def located(command: Sequence[str], own_env: Mapping[str, str], cwd: Path) -> Program:
    if any("\0" in text for text in (*command, *own_env, *own_env.values())):
        raise InvalidInput(tr("the command or its env holds a NUL character"))
    if not cwd.is_dir():
        raise NotFound(tr("the working folder {cwd} does not exist", cwd=cwd))
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folders = [*os.get_exec_path(env), *filter(os.path.isdir, map(os.path.expanduser, _USUAL_FOLDERS))]
    env["PATH"] = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
    env |= {name.upper() if _WINDOWS else name: value for name, value in own_env.items()}
    return Program([_find(command[0], env, cwd), *command[1:]], env, cwd)


def _find(name: str, env: Mapping[str, str], cwd: Path) -> str:
    """`shutil.which` would search the current folder on Windows, and that may be an untrusted workspace."""
    name = os.path.expanduser(name)
    folders = [""] if os.path.dirname(name) else [folder for folder in env["PATH"].split(os.pathsep) if folder]
    endings = [*env.get("PATHEXT", ".EXE;.CMD;.BAT").split(";"), ""] if _WINDOWS else [""]
    candidates = [os.path.join(cwd, folder, name + ending) for folder in folders for ending in endings]
    files = list(filter(os.path.isfile, candidates))
    for file in files:
        if os.access(file, os.X_OK):
            return file
    if files:
        raise NotFound(tr("{files} is not executable", files=files[0]))
    searched = os.pathsep.join(filter(None, folders)) or os.path.dirname(candidates[0] if candidates else "")
    advice = (
        tr("Give the program alone, and its arguments in args")
        if " " in name
        else tr("Give its full path, or set env.PATH")
    )
    raise NotFound(
        tr("the command {name} was not found in {searched}. {advice}", name=name, searched=searched, advice=advice)
    )


class ErrorOutput:
    """A pipe for a program's stderr. It is always drained, and only its end is kept, in memory."""

    def __init__(self) -> None:
        self._tail = b""
        reading, writing = os.pipe()
        self.pipe = open(writing, "w")  # noqa: SIM115
        self._reader = threading.Thread(target=self._drain, args=(reading,), name="stderr", daemon=True)
        self._reader.start()

    def _drain(self, descriptor: int) -> None:
        with contextlib.suppress(OSError), open(descriptor, "rb", buffering=0) as pipe:
            while data := pipe.read(65536):
                self._tail = (self._tail + data)[-_TAIL_BYTES:]
                # A program that never stops logging must not take the interpreter for itself.
                time.sleep(0.001)

    async def finish(self) -> None:
        """Wait a moment for the last words of a program that is ending."""
        self.pipe.close()
        for _ in range(100):
            if not self._reader.is_alive() or _SUPERVISOR_REPORT.encode() in self._tail:
                return
            await asyncio.sleep(0.005)

    def last_words(self) -> str:
        return " ".join(self._tail.decode(errors="replace").partition(_SUPERVISOR_REPORT)[0].split())[-500:]

    def describe(self) -> str:
        """Such as `exit status 1; stderr: no such module`, or nothing."""
        fate, last_words = self._tail.decode(errors="replace").partition(_SUPERVISOR_REPORT)[2], self.last_words()
        return "; ".join(filter(None, [one_line(fate.partition("\n")[0], 300), last_words and f"stderr: {last_words}"]))
