"""Changes the `mcp.json` in home: one entry at a time, or by importing those of other programs."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pillion.core.edited_files import edited_files
from pillion.core.errors import InvalidInput, NotFound, Unreadable
from pillion.core.files import read_text, write_atomic
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.tools.documents import parse_object
from pillion.tools.mcp.config import URL_KEYS, entries_of, is_enabled, parse_entry, server_map
from pillion.tools.mcp.state import LISTING_TOPIC
from pillion_protocol.base import Json
from pillion_protocol.mcp import SaveMcpServerParams

MAX_NAME_LENGTH = 100
_OF_A_COMMAND = ("command", "args", "env", "cwd")
_OF_A_URL = (*URL_KEYS, "headers", "oauth")


def no_such_server(name: str) -> NotFound:
    return NotFound(tr("There is no MCP server named {name}.", name=name))


@contextlib.contextmanager
def _editing(home: Home) -> Iterator[Json]:
    """Yields the servers to change. Other keys stay, and a file with comments is copied before it loses them."""
    path, text = home.path / "mcp.json", ""
    with home.lock("mcp"):
        with contextlib.suppress(FileNotFoundError):
            text = edited_files.read(path)
        document, plain = parse_object(text, path)
        if server_map(document, path) is document and not entries_of(document, path):
            document["mcpServers"] = {}
        before = json.dumps(document)
        yield server_map(document, path)
        server_map(document, path)
        if json.dumps(document) != before:
            if not plain:
                write_atomic(path.with_suffix(".json.bak"), text.encode())
            write_atomic(path, f"{json.dumps(document, ensure_ascii=False, indent=2)}\n".encode())


def _checked(name: str, written: object) -> Json:
    try:
        if not (name == name.strip() and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH):
            limit = MAX_NAME_LENGTH
            raise InvalidInput(tr("a name is one line of 1 to {limit} characters", limit=limit))
        return parse_entry(written).model_dump(mode="json", exclude_defaults=True)
    except InvalidInput as error:
        name = name[:MAX_NAME_LENGTH]
        raise InvalidInput(tr("Cannot use the server {name}: {error}.", name=name, error=error)) from None


def save_server(home: Home, params: SaveMcpServerParams) -> None:
    changes = params.to_wire()
    name = changes.pop("name")
    with _editing(home) as servers:
        stored = servers.get(name)
        entry = dict(stored) if isinstance(stored, dict) else {}
        if stored is None and changes.keys() == {"enabled"}:
            raise no_such_server(name)
        stale = ["disabled"] if "enabled" in changes else []
        if params.command and not entry.get("command"):
            stale += [*_OF_A_URL, "type", "transport"]
        if params.url:
            stale += [*_OF_A_COMMAND, "type", "transport"] if entry.get("command") else URL_KEYS
        entry = {key: value for key, value in entry.items() if key not in stale} | changes
        # A broken entry can still be switched off.
        if changes != {"enabled": False}:
            _checked(name, entry)
        servers[name] = entry


def remove_server(home: Home, name: str) -> None:
    with _editing(home) as servers:
        if name not in servers:
            raise no_such_server(name)
        del servers[name]
    home.preferences.remove(LISTING_TOPIC, name)


def usual_files() -> list[Path]:
    """Those of Claude Desktop, Cursor and VS Code that exist."""
    user = Path.home()
    if sys.platform == "darwin":
        settings = user / "Library" / "Application Support"
    else:
        settings = Path(os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME") or user / ".config")
    files = [
        settings / "Claude" / "claude_desktop_config.json",
        user / ".cursor" / "mcp.json",
        settings / "Code" / "User" / "mcp.json",
        settings / "Code" / "User" / "settings.json",
    ]
    return list(filter(Path.is_file, files))


def _read_entries(path: Path, *, bare: bool) -> Json:
    try:
        document = parse_object(read_text(path), path)[0]
    except FileNotFoundError:
        raise NotFound(tr("There is no file {path}.", path=path)) from None
    if isinstance(dotted := document.get("mcp.servers"), dict):
        document = {"servers": dotted}
    if not document.keys() & {"mcpServers", "servers", "mcp"} and not bare:
        return {}
    return entries_of(document, path)


def import_servers(home: Home, path: Path | None) -> tuple[list[str], list[str]]:
    """The names taken, and a sentence for each entry left. No server of home is replaced."""
    imported: list[str] = []
    skipped: list[str] = []
    found: list[tuple[str, object]] = list(_read_entries(path, bare=True).items()) if path else []
    for usual in () if path else usual_files():
        try:
            found += _read_entries(usual, bare=False).items()
        except Unreadable as error:
            skipped.append(str(error))
    if not found and not skipped:
        where = path or tr("Claude Desktop, Cursor or VS Code")
        raise NotFound(tr("No MCP server was found in {where}.", where=where))
    with _editing(home) as servers:
        for name, written in found:
            try:
                entry = _checked(name, written) | ({} if is_enabled(written) else {"enabled": False})
            except InvalidInput as error:
                skipped.append(str(error))
                continue
            if name in servers:
                skipped.append(tr("There is a server named {name} already.", name=name))
            else:
                servers[name] = entry
                imported.append(name)
    return imported, skipped
