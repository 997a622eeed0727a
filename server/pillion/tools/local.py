"""Local extension tools: the manifests of home and of a trusted workspace, and installed packages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pillion.core.errors import Denied, Unreadable
from pillion.core.home import Home
from pillion.core.tool import Tool
from pillion.core.trust import TOOLS_FOLDER, Runnables, manifest_paths, read_texts
from pillion.core.workspace import Workspace
from pillion.tools.entry_points import installed_tools
from pillion.tools.source import OutsideSource


class LocalTools(OutsideSource):
    def __init__(self, home: Home, workspace: Workspace) -> None:
        self._home = home
        self._workspace = workspace
        # By a manifest's path and text: its tool, or its problem.
        self._loaded: dict[tuple[Path, str], Tool | str | None] = {}

    def tools(self) -> Sequence[Tool]:
        texts = read_texts(manifest_paths(f"{self._home.path}/tools"))
        for root in self._workspace.roots:
            if manifest_paths(f"{root}/{TOOLS_FOLDER}") and (found := Runnables.read(root)).is_trusted(self._home):
                texts |= found.manifests
        self._loaded = {(path, str(text)): self._load(path, text) for path, text in texts.items()}
        return [*installed_tools()[0], *(tool for tool in self._loaded.values() if isinstance(tool, Tool))]

    def _load(self, path: Path, text: str | Unreadable) -> Tool | str | None:
        if isinstance(text, Unreadable):
            return str(text)
        if (path, text) in self._loaded:
            return self._loaded[path, text]
        from pillion.tools.manifest import load_manifest

        try:
            return load_manifest(path, text, self._workspace, partial(self._check_trust, path))
        except Unreadable as error:
            return str(error)

    def _check_trust(self, manifest: Path) -> None:
        """An earlier call of the same reply may have changed its program."""
        roots = [root for root in self._workspace.roots if manifest.is_relative_to(root / TOOLS_FOLDER)]
        if not all(map(self._workspace.is_trusted, roots)):
            raise Denied("This tool's files have changed, so it does not run until the user trusts the folder again.")

    def problems(self) -> Sequence[str]:
        return [*installed_tools()[1], *(problem for problem in self._loaded.values() if isinstance(problem, str))]
