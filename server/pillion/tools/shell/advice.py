"""What the model is told beside a command's output, where that alone would mislead it. All of it blocks."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pillion.tools.shell.confinement import Confinement, is_under
from pillion.tools.shell.syntax import commands_in, leaves_running

_LAST_CHARACTERS, _MAX_WORDS = 20_000, 400
# These count after a success too, since `… | tail` always succeeds.
_SURELY_REFUSED = re.compile(
    r"Read-only file system|read-only file system, |Could not resolve host|failure in name resolution"
    r"|getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|[Nn]etwork is unreachable|Pillion's sandbox hides"
)
_REFUSED = re.compile(
    r"read-only file system|erofs|permission denied|not permitted|resource busy|cross-device|unreachable|resolve host"
    r"|name resolution|getaddrinfo|eai_again|connection refused|econnrefused|n.t connect|failed to connect",
    re.IGNORECASE,
)
_MISSING = re.compile(r"no such file|n.t find|not found|cannot open|does not exist", re.IGNORECASE)
_WORD = re.compile(r"""[^\s'"`‘’“”:,;()<>=\0]{1,500}""")
# With these, a quiet failure only means "no".
_QUESTIONS = frozenset(
    {"cat", "cd", "cmp", "diff", "echo", "false", "find", "grep", "head", "ls", "rg", "tail", "test", "wc", "which"}
)
_SANDBOX = (
    "[It ran in a sandbox: no network, and none of the ports outside it; {writes}; secret files are hidden, as is all "
    "outside the workspace but the system and installed tools.{advice}]"
)
_WRITING = _SANDBOX.format(
    writes="only the workspace and $TMPDIR can be written, but not .git or what runs outside the sandbox",
    advice=" If that is why it failed, set unsandboxed, which asks the user.",
)
_READING = _SANDBOX.format(writes="plan mode is on, so only $TMPDIR can be written", advice="")
_PORTS = "[It runs in the sandbox, so the user cannot open its ports. For that, set unsandboxed.]"
_ENDED_TOO = "[What it started with & ended with it. To keep a command running, set background and leave out the &.]"


@dataclass(frozen=True)
class Adviser:
    command: str
    cwd: Path
    # None outside the sandbox.
    view: Confinement | None

    def while_running(self) -> list[str]:
        return [_PORTS] if self.view else []

    def after(self, output: str, *, failed: bool) -> list[str]:
        notes = [_ENDED_TOO] if os.name == "posix" and leaves_running(self.command) else []
        if self.view and self._may_have_met(self.view, output[-_LAST_CHARACTERS:], failed):
            notes.append(_WRITING if self.view.writable else _READING)
        return notes

    def _may_have_met(self, view: Confinement, output: str, failed: bool) -> bool:
        """Needless blame would have the model ask the person to let a mere typo out of the sandbox."""
        if (is_sure := bool(_SURELY_REFUSED.search(output))) or not failed:
            return is_sure
        if not output:
            # A quiet failure, as of `curl -s`, gives nothing to go by.
            programs = {words[0] for words in commands_in(self.command).found}
            return not programs <= _QUESTIONS or self._names_the_unseen(view, [self.command])
        lines = filter(_MISSING.search, output.splitlines())
        return bool(_REFUSED.search(output)) or self._names_the_unseen(view, lines)

    def _names_the_unseen(self, view: Confinement, lines: Iterable[str]) -> bool:
        """Whether such a file exists has no say, or this would tell of what is hidden."""
        seen, text = [*view.readable, *view.writable], "\n".join(lines)
        # A space in a folder's name would split it.
        for number, folder in enumerate(spaced := [each for each in (str(self.cwd), *seen) if " " in each]):
            text = text.replace(folder, f"/{{{number}}}")
        for word in list(dict.fromkeys(_WORD.findall(text)))[:_MAX_WORDS]:
            for number, folder in enumerate(spaced):
                word = word.replace(f"/{{{number}}}", folder)
            path = os.path.realpath(self.cwd / os.path.expanduser(word.replace("$HOME", "~")))
            if is_under(path, view.hidden) or not is_under(path, [*seen, "/dev", "/proc"]):
                return True
        return False
