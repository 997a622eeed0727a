"""What a workspace would have Pillion run, and whether the user has trusted exactly that."""

import contextlib
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pillion.core.edited_files import edited_files
from pillion.core.errors import Unreadable
from pillion.core.files import MAX_TEXT_BYTES, link_out_of_workspace, unreadable
from pillion.core.folder_identity import folder_identity
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.program_files import ProgramFiles, program_files
from pillion.core.text import sha256

_TOPIC = "trust"
MCP_FILES = (".pillion/mcp.json", ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json")
TOOLS_FOLDER = ".pillion/tools"
# A workspace's files are read several times a second, trusted or not.
MAX_WORKSPACE_TOOLS, _MAX_WORKSPACE_BYTES = 100, 128_000
# A file's text, or why it cannot be read.
Texts = dict[Path, str | Unreadable]


def read_texts(paths: list[str], inside: Path | None = None) -> Texts:
    """Missing files are left out. The paths are plain strings because this runs before every round."""
    texts: Texts = {}
    for path in (Path(path) for path in paths if os.path.lexists(path) or edited_files.had_text(path)):
        try:
            if inside and not Path(os.path.realpath(path)).is_relative_to(inside):
                raise link_out_of_workspace(path)
            with contextlib.suppress(FileNotFoundError):
                texts[path] = edited_files.read(path, _MAX_WORKSPACE_BYTES if inside else MAX_TEXT_BYTES)
        except Unreadable as error:
            texts[path] = error
    return texts


def manifest_paths(folder: str) -> list[str]:
    """`name.json`, `name.toml`, or `name/tool.json` beside the tool's own files."""
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return []
    paths = (os.path.join(folder, name) for name in names)
    return [path if path.lower().endswith((".json", ".toml")) else os.path.join(path, "tool.json") for path in paths]


@dataclass
class Runnables:
    """One reading of a root's files. What runs is parsed from the very texts that the fingerprint covers."""

    root: Path
    mcp_files: Texts = field(default_factory=dict)
    manifests: Texts = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path) -> "Runnables":
        mcp_files = read_texts([f"{root}/{name}" for name in MCP_FILES], root)
        if len(manifests := manifest_paths(f"{root}/{TOOLS_FOLDER}")) > MAX_WORKSPACE_TOOLS:
            cause = tr("it has over {max_workspace_tools} entries", max_workspace_tools=MAX_WORKSPACE_TOOLS)
            return cls(root, mcp_files, {root / TOOLS_FOLDER: unreadable(root / TOOLS_FOLDER, cause)})
        return cls(root, mcp_files, read_texts(manifests, root))

    @property
    def files(self) -> Texts:
        return self.mcp_files | self.manifests

    @property
    def fingerprint(self) -> str:
        return sha256(json.dumps([(str(path), text) for path, text in self.files.items() if isinstance(text, str)]))

    @cached_property
    def programs(self) -> ProgramFiles:
        """Looked for only in a folder that the user has trusted, or is trusting."""
        return program_files(self.root, {path: text for path, text in self.files.items() if isinstance(text, str)})

    @property
    def _seal(self) -> str:
        rest = json.dumps([folder_identity(self.root), sorted(self.programs.hashes.items())])
        return f"{self.fingerprint} {sha256(rest)}"

    def is_trusted(self, home: Home) -> bool:
        stored = home.preferences.get(_TOPIC, str(self.root))
        return (
            isinstance(stored, str) and stored.startswith(self.fingerprint) and stored in (self.fingerprint, self._seal)
        )

    def is_refused(self, home: Home) -> bool:
        return home.preferences.get(_TOPIC, str(self.root)) is False

    def set_trust(self, home: Home, trusted: bool) -> None:
        home.preferences.set(_TOPIC, str(self.root), trusted and self._seal)

    def complete_trust(self, home: Home) -> None:
        """Format 1 stored the fingerprint alone. The rest is added before the model first changes anything."""
        if home.preferences.get(_TOPIC, str(self.root)) == self.fingerprint:
            self.set_trust(home, True)


def was_trusted(home: Home, root: Path) -> bool:
    """Though it may have changed since."""
    return bool(home.preferences.get(_TOPIC, str(root)))


def once_trusted(home: Home) -> list[Path]:
    return [Path(root) for root, stored in home.preferences.all(_TOPIC).items() if stored]
