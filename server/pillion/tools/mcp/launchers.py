"""Which program a server's command really runs, when that command is `npx`, `uvx` or the like."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

_LAUNCHER = re.compile(r"npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|uvx?|pipx|py|python[\d.]*|docker|podman|cmd|wsl")
_VERB = re.compile(r"run|exec|dlx|tool|x|/c")
# Their values name no program.
_VALUED_OPTION = re.compile(r"-[evw]|--(env|env-file|volume|mount|name|network|workdir|python|with|directory)")
_VERSION = re.compile(r"(?<=\w)(@|[=~><]=)[^/]*$|(?<=\w\w):[\w.-]+$")


def program_of(command: str, arguments: Sequence[str]) -> tuple[str, str]:
    """The command, and the package, script or image that it launches, without a version."""
    if _is_launcher(command):
        for before, word in zip(["", *arguments], arguments, strict=False):
            is_option = word.startswith("-") or _VALUED_OPTION.fullmatch(before)
            if not (is_option or _VERB.fullmatch(word) or _is_launcher(word)):
                return command.strip(), _VERSION.sub("", word)
    return command.strip(), ""


def _is_launcher(word: str) -> bool:
    # This kind of path takes both separators.
    name = re.sub(r"\.(exe|cmd)$", "", PureWindowsPath(word.strip()).name.lower())
    return _LAUNCHER.fullmatch(name) is not None
