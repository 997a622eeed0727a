"""Changes the `mcp.json` in home. All here waits for a lock and the disk."""

import contextlib
import copy
from collections.abc import Iterator

from pillion.core.edited_files import edited_files
from pillion.core.errors import Conflict, InvalidInput
from pillion.core.files import dangling_link, decode_text, encode_like, overwrite, read_bytes, write_atomic
from pillion.core.home import Home
from pillion.core.jsonc import has_comments, parse_object, rewritten
from pillion.core.language import tr
from pillion.tools.mcp.config import URL_KEYS, entries_of, no_such_server, parse_entry, revision_of, server_map
from pillion.tools.mcp.launchers import program_of
from pillion.tools.mcp.state import LISTING_TOPIC
from pillion_protocol.base import Json
from pillion_protocol.mcp import SaveMcpServerParams

MAX_NAME_LENGTH = 100
_OF_A_COMMAND = ("command", "args", "env", "cwd")
_OF_A_URL = (*URL_KEYS, "headers", "oauth")
_NO_KEYS = {"name", "revision", "clear", "remove_env", "remove_headers"}
_TYPE_KEYS = ("type", "transport")


@contextlib.contextmanager
def editing(home: Home) -> Iterator[Json]:
    """Yields the servers to change. The rest of the file stays as it was typed."""
    path, data = home.path / "mcp.json", b""
    with home.lock("mcp"):
        with contextlib.suppress(FileNotFoundError):
            # Waits for an editor that is in the middle of a save.
            edited_files.read(path)
            data = read_bytes(path)
        if path.is_symlink() and not path.exists():
            raise dangling_link(path)
        stored = parse_object(text := decode_text(data, path), path)
        document = copy.deepcopy(stored)
        if server_map(document, path) is document and not entries_of(document, path):
            document["mcpServers"] = {}
        before = copy.deepcopy(document)
        yield server_map(document, path)
        server_map(document, path)
        if document != before:
            # A comment inside a value goes when that value does.
            if has_comments(text):
                write_atomic(path.with_suffix(".json.bak"), data)
            overwrite(path, encode_like(data, rewritten(text, stored, document)))


def checked(name: str, written: object) -> Json:
    try:
        if not (name == name.strip() and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH):
            limit = MAX_NAME_LENGTH
            raise InvalidInput(tr("a name is one line of 1 to {limit} characters", limit=limit))
        return parse_entry(written).model_dump(mode="json", exclude_defaults=True)
    except InvalidInput as error:
        name = name[:MAX_NAME_LENGTH]
        raise InvalidInput(tr("Cannot use the server {name}: {error}.", name=name, error=error)) from None


def save_server(home: Home, params: SaveMcpServerParams) -> None:
    changes = params.model_dump(mode="json", exclude_none=True, exclude=_NO_KEYS)
    name, switches_only = params.name, params.to_wire().keys() - {"revision"} == {"name", "enabled"}
    with editing(home) as servers:
        stored = servers.get(name)
        if stored is None and switches_only:
            raise no_such_server(name)
        if params.revision not in (None, "" if stored is None else revision_of(stored)):
            if not params.revision:
                raise Conflict(tr("There is a server named {name} already.", name=name))
            raise Conflict(tr("{name} was changed elsewhere since this form was opened. Nothing was saved.", name=name))
        entry = _changed(stored if isinstance(stored, dict) else {}, changes, params)
        # A broken entry can still be switched off.
        if not switches_only or params.enabled:
            checked(name, entry)
        servers[name] = entry


def _changed(stored: Json, changes: Json, params: SaveMcpServerParams) -> Json:
    stale = [*(params.clear or ()), *(["disabled"] if "enabled" in changes else [])]
    old_url = next(filter(None, map(stored.get, URL_KEYS)), None)
    if (params.command and not stored.get("command")) or params.url not in (None, "", old_url):
        # Headers and a client's secret were meant for the old address.
        stale += [*_OF_A_URL, *_TYPE_KEYS, *(_OF_A_COMMAND if params.url else ())]
    else:
        changes = _differing(changes, stored)
        # Variables hold tokens, which were meant for the old program.
        if _program(stored | changes) != _program(stored):
            stale.append("env")
    if "type" in changes or "type" in stale:
        stale += _TYPE_KEYS
    entry = {key: value for key, value in stored.items() if key not in stale}
    for key, removed in (("env", params.remove_env or []), ("headers", params.remove_headers or [])):
        if key in changes or removed:
            given = changes.pop(key, None)
            kept = entry[key] if isinstance(entry.get(key), dict) and given != {} else {}
            same = str.lower if key == "headers" else str
            gone = set(map(same, [*removed, *(name for name in given or () if name not in kept)]))
            entry[key] = {name: value for name, value in kept.items() if same(name) not in gone} | (given or {})
            if not entry[key]:
                del entry[key]
    return entry | changes


def _program(entry: Json) -> tuple[str, str]:
    arguments = entry.get("args")
    return program_of(str(entry.get("command") or ""), [*map(str, arguments)] if isinstance(arguments, list) else [])


def _differing(changes: Json, stored: Json) -> Json:
    """A form sends back what it was shown. A `type` of `http` would end the fallback to SSE, so that stays unsaid."""
    try:
        entry = parse_entry(stored)
    except InvalidInput:
        return changes
    shown = {"type": entry.transport, "url": entry.url, "args": entry.args, "timeoutSeconds": entry.timeout_seconds}
    return {key: value for key, value in changes.items() if key not in shown or shown[key] != value}


def remove_server(home: Home, name: str) -> None:
    with editing(home) as servers:
        if name not in servers:
            raise no_such_server(name)
        del servers[name]
    home.preferences.remove(LISTING_TOPIC, name)
