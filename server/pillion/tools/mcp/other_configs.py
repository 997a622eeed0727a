"""Where other programs keep their servers, and their entries in the terms of `mcp.json`."""

import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pillion.core.files import read_text, unreadable
from pillion.core.jsonc import parse_object
from pillion.tools.mcp.config import entries_of
from pillion_protocol.base import Json

# Claude Code keeps much else in its file.
_MAX_BYTES = 32 * 1024 * 1024
_PLUGIN_ROOT, _PLUGIN_DATA = "${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_PLUGIN_DATA}"
_MANIFEST = Path(".claude-plugin", "plugin.json")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def usual_files() -> list[Path]:
    """The user's own configs that exist. Each is for every project."""
    user = Path.home()
    settings = config = _folder("XDG_CONFIG_HOME", user / ".config")
    if sys.platform == "darwin":
        settings = user / "Library" / "Application Support"
    elif sys.platform == "win32":
        settings = _folder("APPDATA", config)
    opencode = _folder("OPENCODE_CONFIG_DIR", config / "opencode")
    files = [
        settings / "Claude" / "claude_desktop_config.json",
        _folder("CLAUDE_CONFIG_DIR", user) / ".claude.json",
        user / ".cursor" / "mcp.json",
        settings / "Code" / "User" / "mcp.json",
        settings / "Code" / "User" / "settings.json",
        _folder("CODEX_HOME", user / ".codex") / "config.toml",
        opencode / "opencode.json",
        opencode / "opencode.jsonc",
        (settings / "Zed" if sys.platform == "win32" else config / "zed") / "settings.json",
    ]
    return list(filter(Path.is_file, files))


def _claudes_folder() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _installs() -> list[tuple[str, Json]]:
    """Each with its plugin's id, such as `name@marketplace`."""
    listing = _claudes_folder() / "plugins" / "installed_plugins.json"
    plugins = _table(_document(listing).get("plugins")) if listing.is_file() else {}
    return [(name, _table(install)) for name, installs in plugins.items() for install in _items(installs)]


def installed_plugins() -> Iterator[Path]:
    """The folders of the Claude Code plugins that the user has switched on. Raises Unreadable."""
    if (installs := _installs()) and (settings := _claudes_folder() / "settings.json").is_file():
        switches = _table(_document(settings).get("enabledPlugins"))
        for name, install in installs:
            is_on = switches.get(name) and install.get("scope", "user") == "user"
            if is_on and os.path.isdir(path := str(install.get("installPath"))):
                yield Path(path)


def _plugin_data(root: Path) -> str:
    """Where Claude Code lets the plugin keep what outlasts an update."""
    own_name = _document(root / _MANIFEST).get("name") if (root / _MANIFEST).is_file() else None
    real = os.path.realpath(root)
    ids = (name for name, install in _installs() if os.path.realpath(str(install.get("installPath"))) == real)
    plugin_id = next(ids, f"{own_name or root.name}@inline")
    return str(_claudes_folder() / "plugins" / "data" / re.sub(r"[^A-Za-z0-9_-]", "-", plugin_id))


def plugin_root(path: Path) -> Path | None:
    """If the path is a plugin's folder, its manifest or its config."""
    if path.is_dir():
        return path if (path / _MANIFEST).is_file() or _names_plugin_root(path / ".mcp.json") else None
    if path.parent.name == _MANIFEST.parent.name:
        return path.parent.parent
    return path.parent if (path.parent / _MANIFEST).is_file() or _names_plugin_root(path) else None


def _names_plugin_root(path: Path) -> bool:
    return path.is_file() and _PLUGIN_ROOT in read_text(path, _MAX_BYTES)


def plugin_entries(root: Path, named: Path) -> Json:
    """`named` is the folder, or one of its files."""
    parts: list[Any] = [named.name]
    if named in (root, root / _MANIFEST):
        manifest = _document(root / _MANIFEST) if (root / _MANIFEST).is_file() else {}
        parts = [*([".mcp.json"] if (root / ".mcp.json").is_file() else []), *_items(manifest.get("mcpServers"))]
    entries: Json = {}
    for part in parts:
        entries |= read_entries(root / part, bare=True) if isinstance(part, str) else _table(part)

    def filled(text: str) -> str:
        text = text.replace(_PLUGIN_ROOT, str(root))
        return text.replace(_PLUGIN_DATA, _plugin_data(root)) if _PLUGIN_DATA in text else text

    rooted: Json = with_texts(entries, filled)
    return rooted


def read_entries(path: Path, *, bare: bool) -> Json:
    """With `bare`, the file may be nothing but a map of servers. Raises Unreadable and FileNotFoundError."""
    document = _document(path)
    for key, translate in (("mcp_servers", _of_codex), ("context_servers", _of_zed)):
        if key in document:
            return {name: translate(_table(entry)) for name, entry in _table(document[key]).items()}
    section = _table(document.get("mcp"))
    # opencode has them under `mcp`, or since version 2 under `mcp.servers`, as VS Code has.
    inner = _table(section.get("servers", section))
    if theirs := {name: entry for name, entry in inner.items() if _table(entry).get("type") in ("local", "remote")}:
        return {name: _of_opencode(entry) for name, entry in theirs.items()}
    if isinstance(dotted := document.get("mcp.servers"), dict):
        document = {"servers": dotted}
    return entries_of(document, path) if bare or document.keys() & {"mcpServers", "servers", "mcp"} else {}


def _document(path: Path) -> Json:
    text = read_text(path, _MAX_BYTES)
    try:
        return tomllib.loads(text) if path.suffix.lower() == ".toml" else parse_object(text, path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise unreadable(path, str(error)[:200]) from None


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _of_codex(entry: Json) -> Json:
    passed_on = (each.get("name") if isinstance(each, dict) else each for each in _items(entry.get("env_vars")))
    headers = {name: f"${{env:{variable}}}" for name, variable in _table(entry.get("env_http_headers")).items()}
    if variable := entry.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer ${{env:{variable}}}"
    oauth = {"scopes": entry["scopes"]} if "scopes" in entry else None
    return entry | {
        "env": {name: f"${{{name}:-}}" for name in map(str, passed_on)} | _table(entry.get("env")),
        "headers": _table(entry.get("http_headers")) | headers,
        "oauth": oauth,
        "timeoutSeconds": entry.get("tool_timeout_sec"),
    }


def _of_opencode(written: Json) -> Json:
    entry: Json = with_texts(written, lambda text: re.sub(r"(?<!\$)\{env:(\w+)\}", r"${env:\1}", text))
    words, oauth = _items(entry.get("command")), _table(entry.get("oauth"))
    if isinstance(scope := oauth.get("scope"), str):
        oauth = oauth | {"scopes": scope.split()}
    command = {"command": words[0], "args": words[1:]} if words else {}
    return entry | command | {"type": None, "env": entry.get("environment"), "oauth": oauth or None}


def _of_zed(entry: Json) -> Json:
    """Older versions have a table as the command. An extension's server has none, and is refused for that."""
    inner = _table(entry.get("command"))
    return entry | inner | {"command": inner.get("path")} if inner else entry
