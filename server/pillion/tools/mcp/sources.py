"""The configs that a session's servers come from, merged. Of two servers with one name, the user's own counts."""

from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.jsonc import parse_object
from pillion.core.language import tr
from pillion.core.trust import Texts
from pillion.tools.mcp.config import Configured, Origin, configure, entries_of
from pillion.tools.mcp.state import Sources
from pillion_protocol.base import Json


def switch_key(path: Path | None, name: str) -> str:
    return f"{path}\n{name}"


def merge(sources: Sources) -> tuple[dict[str, Configured], list[str]]:
    """The servers by name, and a sentence about each file or entry that was left out."""
    servers: dict[str, Configured] = {}
    problems: list[str] = []
    first_root = sources.roots[0] if sources.roots else None

    def add(entries: Json, origin: Origin, path: Path | None, root: Path | None, trusted: bool = True) -> None:
        # A home server does not run in the workspace, where `npx` or `python -m` would pick up its code.
        folder = root if root and origin != "home" else sources.home
        for name, written in entries.items():
            server = configure(name, written, origin, path, folder, root)
            server.trusted = trusted
            server.enabled = sources.switches.get(switch_key(path, name), server.enabled)
            if not name:
                problems.append(tr("A server in {path} has no name.", path=path))
            elif servers.setdefault(name, server).entry != server.entry and trusted:
                where = path or tr("the editor")
                problems.append(
                    tr(
                        "The MCP server {name} of {where} is left out, because another has its name.",
                        name=name,
                        where=where,
                    )
                )

    def add_files(texts: Texts, origin: Origin, root: Path | None, trusted: bool = True) -> None:
        for path, text in texts.items():
            try:
                if isinstance(text, Unreadable):
                    raise text
                add(entries_of(parse_object(text, path), path), origin, path, root, trusted)
            except Unreadable as error:
                problems.append(str(error))

    add_files(sources.home_files, "home", first_root)
    add(sources.from_client, "client", None, first_root)
    for root, texts, trusted in sources.workspace_files:
        add_files(texts, "workspace", root, trusted)
    return servers, problems
