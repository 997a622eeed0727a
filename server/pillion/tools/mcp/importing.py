"""Copies other programs' servers into home, where a relative path would mean something else."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pillion.core.errors import InvalidInput, NotFound, Unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.tools.mcp import other_configs
from pillion.tools.mcp.config import is_enabled
from pillion.tools.mcp.config_file import checked, editing
from pillion_protocol.base import Json

_OPEN_FOLDER = "${workspaceFolder}"
_PROJECT_VARIABLE = re.compile(r"\$\{(?:workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR)\}")
_RELATIVE = re.compile(r"(--?[\w-]+=)?(\.\.?(?:[/\\].*)?)")
_CONFIG_FOLDERS = (".cursor", ".vscode", ".codex", ".zed", ".opencode", ".pillion")
_PROJECT_FILES = (".mcp.json", "opencode.json", "opencode.jsonc")
_RUNNER = re.compile(r"(node|npx|npm|pnpm|yarn|bunx?|deno|tsx|python[\d.]*|uvx?|pipx|go|cargo|(ba|z)?sh|ruby)(\.\w+)?")
_BEFORE_CODE = ("run", "--directory", "--project", "--from", "--with", "--with-editable", "--prefix", "--cwd", "-C")


class _Found(NamedTuple):
    name: str
    written: object
    # The folder that its relative paths start from. None for a config that is for every project.
    folder: Path | None = None
    is_projects: bool = False


@dataclass
class ImportedServers:
    names: list[str] = field(default_factory=list)
    # A sentence for each entry, or part of one, that was not taken.
    skipped: list[str] = field(default_factory=list)


def import_servers(home: Home, path: Path | None) -> ImportedServers:
    """No server of home is replaced."""
    result = ImportedServers()
    found = list(_in_file(path) if path else _in_usual_places(result.skipped))
    if not found and not result.skipped:
        where = path or tr("Claude, Codex, Cursor, opencode, VS Code or Zed")
        raise NotFound(tr("No MCP server was found in {where}.", where=where))
    with editing(home) as servers:
        for each in found:
            try:
                entry = checked(each.name, each.written) | ({} if is_enabled(each.written) else {"enabled": False})
            except InvalidInput as error:
                result.skipped.append(str(error))
                continue
            if each.name in servers:
                result.skipped.append(tr("There is a server named {name} already.", name=each.name))
                continue
            if caveat := _caveat(each, entry):
                entry["enabled"] = False
                result.skipped.append(tr("{name} is switched off: {caveat}.", name=each.name, caveat=caveat))
            servers[each.name] = _in_folder(entry, each.folder, each.is_projects) if each.folder else _anywhere(entry)
            result.names.append(each.name)
    return result


def _in_file(path: Path) -> Iterator[_Found]:
    try:
        if root := other_configs.plugin_root(path):
            yield from (_Found(*pair) for pair in other_configs.plugin_entries(root, path).items())
            return
        entries = other_configs.read_entries(path, bare=True)
    except FileNotFoundError as error:
        raise NotFound(tr("There is no file {path}.", path=error.filename or path)) from None
    is_usual = any(map(path.samefile, other_configs.usual_files()))
    is_tucked_away = path.parent.name in _CONFIG_FOLDERS
    folder = None if is_usual else path.parent.parent if is_tucked_away else path.parent
    yield from (_Found(*pair, folder, is_tucked_away or path.name in _PROJECT_FILES) for pair in entries.items())


def _in_usual_places(skipped: list[str]) -> Iterator[_Found]:
    plugins: list[Path] = []
    try:
        plugins += filter(other_configs.plugin_root, other_configs.installed_plugins())
    except Unreadable as error:
        skipped.append(str(error))
    for path in (*other_configs.usual_files(), *plugins):
        try:
            if path in plugins:
                yield from _in_file(path)
            else:
                yield from (_Found(*pair) for pair in other_configs.read_entries(path, bare=False).items())
        except (Unreadable, NotFound) as error:
            skipped.append(str(error))


def _with_paths_from(entry: Json, start: str) -> Json:
    def anchored(word: str) -> str:
        if not (found := _RELATIVE.fullmatch(word)):
            return word
        rest = os.path.normpath(found[2])
        return (found[1] or "") + (start if rest == "." else os.path.join(start, rest))

    paths = {key: other_configs.with_texts(entry[key], anchored) for key in ("command", "args") if key in entry}
    cwd = entry.get("cwd", "")
    is_relative = cwd and not os.path.isabs(cwd) and cwd[0] not in "~$"
    return entry | paths | ({"cwd": anchored(os.path.join(".", cwd))} if is_relative else {})


def _in_folder(entry: Json, folder: Path, is_projects: bool) -> Json:
    """A project's server goes on working on that project, whichever folder is open."""
    if is_projects:
        entry = other_configs.with_texts(entry, lambda text: _PROJECT_VARIABLE.sub(lambda _: str(folder), text))
    words = [entry.get("command", ""), *entry.get("args", ())]
    names_a_file = any(not os.path.isabs(word) and os.path.isfile(folder / word) for word in words)
    own_folder = {"cwd": str(folder)} if "command" in entry and (is_projects or names_a_file) else {}
    return own_folder | _with_paths_from(entry, str(folder))


def _anywhere(entry: Json) -> Json:
    """The other program ran it in whichever project was open."""
    entry = other_configs.with_texts(entry, lambda text: text.replace("${CLAUDE_PROJECT_DIR}", _OPEN_FOLDER))
    return _with_paths_from(entry, _OPEN_FOLDER)


def _caveat(found: _Found, entry: Json) -> str | None:
    """Why it should not start before the user has looked at it."""
    if isinstance(found.written, dict) and ("enabled_tools" in found.written or found.written.get("disabled_tools")):
        return tr("some of its tools were off. Name those under `deny` in [tools]")
    if found.folder is None and _runs_the_open_folder(entry):
        return tr("it would run code of whichever folder is open, trusted or not")
    return None


def _runs_the_open_folder(entry: Json) -> bool:
    """A relative path is data only where it is an argument of a program that has been named."""
    command, previous = entry.get("command", ""), ""
    if _RELATIVE.fullmatch(command) or _with_paths_from(entry, "").get("cwd") != entry.get("cwd"):
        return True
    is_named = not _RUNNER.fullmatch(os.path.basename(command))
    for word in entry.get("args", ()):
        if (found := _RELATIVE.fullmatch(word)) and (
            not is_named or (found[1] or previous).rstrip("=") in _BEFORE_CODE
        ):
            return True
        is_named, previous = (
            is_named or not (word.startswith("-") or word == "run" or previous in _BEFORE_CODE[1:]),
            word,
        )
    return False
