"""The files of a workspace that its MCP servers and tools would run: those named, and what they import.

It reads words, not grammars, so it errs towards too many files. Data that a command names is not among them.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pillion.core.file_cache import stamp_of

MAX_FILES = 1000
_MAX_SCANNED_BYTES, _MAX_FOLDERS = 1_000_000, 20
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx")
_SCRIPTS = (".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1")
_CODE = (".py", ".pyz", ".rb", ".pl", ".php", ".lua", ".go", ".jar", ".dll", ".exe", ".wasm", *_JAVASCRIPT, *_SCRIPTS)
_NODE = ("package.json", ".npmrc")
# The files that tell each launcher what to run.
_LAUNCHERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NODE),
    **dict.fromkeys(("uv", "poetry", "pdm", "hatch"), ("pyproject.toml",)),
    "npx": (".npmrc",),
    "make": ("GNUmakefile", "Makefile"),
    "just": ("justfile",),
    "cargo": ("Cargo.toml", "build.rs", "src/main.rs"),
    "go": ("go.mod", "main.go"),
    "compose": ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"),
}
_VARIABLE = re.compile(r"\$\{[^{}]{0,200}\}|\$\([^()]{0,200}\)\"?|\$\w+")
_QUOTED = re.compile(r'"([^"\n]{1,1000})"')
_WORD = re.compile(r"[^\s\"'=,;:&|()\[\]{}<>]+")
_MODULE = re.compile(r"(?:-m[\s\"',]{1,80}([\w.]+))|\b(\w[\w.]{0,200}):\w")
_PYTHON_IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^()]*\)|[^\n#;]*)", re.MULTILINE
)
_RELATIVE_IMPORT = re.compile(r"""(?:from|import|require)[\s(]{0,20}["'](\.\.?/[^"'\n]*)["']""")


class ProgramFiles(NamedTuple):
    # A hash of each, by its path as it is reached.
    hashes: Mapping[str, str]
    # The installed packages that they run on, which are too many to hash.
    packages: frozenset[str]
    # Of all that was looked at.
    stamps: Mapping[str, object]


_known: dict[tuple[Path, ...], tuple[Mapping[Path, str], ProgramFiles]] = {}


def program_files(root: Path, configs: Mapping[Path, str]) -> ProgramFiles:
    """`configs` are the texts that name commands. Nothing is read again until something has changed."""
    texts, found = _known.get(key := (root, *configs), (None, None))
    if (
        not found
        or texts != configs
        or any(not stamp or stamp_of(path) != stamp for path, stamp in found.stamps.items())
    ):
        found = _Search(str(root)).run(configs)
        _known[key] = (configs, found)
    return found


class _Search:
    def __init__(self, root: str) -> None:
        self._root = root
        self._hashes: dict[str, str] = {}
        self._packages: set[str] = set()
        self._stamps: dict[str, object] = {}
        self._listings: dict[str, set[str]] = {}
        # Where Python would look for a module.
        self._import_folders: dict[str, None] = {}

    def run(self, configs: Mapping[Path, str]) -> ProgramFiles:
        waiting = [file for path, text in configs.items() for file in self._named_in(text, str(path.parent))]
        for path in waiting:
            if path not in self._hashes and len(self._hashes) < MAX_FILES:
                waiting += self._reached_from(path, self._take(path))
        return ProgramFiles(self._hashes, frozenset(self._packages), self._stamps)

    def _take(self, path: str) -> str:
        self._stamps[path] = stamp_of(path)
        try:
            with open(path, "rb") as file:
                start = file.read(_MAX_SCANNED_BYTES)
                self._hashes[path] = hashlib.file_digest(file, lambda: hashlib.sha256(start)).hexdigest()
        except OSError:
            self._hashes[path], start = "", b""
        return "" if b"\0" in start else start.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\\\n", " ")

    def _names(self, folder: str) -> set[str]:
        """Its stamp changes when a file appears that was looked for."""
        if folder not in self._listings:
            self._stamps[folder] = stamp_of(folder)
            try:
                self._listings[folder] = {name.casefold() for name in os.listdir(folder)}
            except OSError:
                self._listings[folder] = set()
        return self._listings[folder]

    def _locate(self, folder: str, name: str) -> str | None:
        path = os.path.normpath(os.path.join(folder, name))
        if not f"{path}{os.sep}".startswith(os.path.join(self._root, "")):
            return None
        reached = self._root
        for step in filter(None, path[len(self._root) :].split(os.sep)):
            if step.casefold() not in self._names(reached):
                return None
            reached = os.path.join(reached, step)
        return path

    def _files(self, folders: Iterable[str], names: Iterable[str]) -> list[str]:
        places = (self._locate(folder, name) for name in names for folder in folders)
        return [path for path in places if path and os.path.isfile(path)]

    def _named_in(self, text: str, folder: str) -> Iterator[str]:
        text = _VARIABLE.sub(".", text.replace("\\\\", "/").replace("\\/", "/"))
        words = list(dict.fromkeys([*_QUOTED.findall(text), *_WORD.findall(text)]))
        # Any of them may be the working folder.
        places = (self._locate(start, word) for word in words for start in (folder, self._root))
        named = list(dict.fromkeys(path for path in places if path and os.path.isdir(path)))[:_MAX_FOLDERS]
        folders = list(dict.fromkeys([folder, self._root, *named]))
        for path in self._files(folders, words):
            if path.lower().endswith(_CODE) or (not os.path.splitext(path)[1] and os.access(path, os.X_OK)):
                yield from self._with_packages(path)
        launchers = {os.path.basename(word) for word in words}
        yield from self._files(folders, [name for word in sorted(launchers) for name in _LAUNCHERS.get(word, ())])
        if "npx" in launchers:
            yield from self._files(folders, [f"node_modules/.bin/{word}" for word in words if word.isprintable()])
        if "node" in launchers:
            yield from self._files(named, ["index.js"])
        if launchers & {"uv", "poetry", "pdm"}:
            self._packages.update(filter(None, (self._locate(each, ".venv") for each in folders)))
        for module in dict.fromkeys(first or second for first, second in _MODULE.findall(text)):
            sources = [*folders, *(os.path.join(each, "src") for each in folders)]
            for source in (each for each in sources if self._modules([each], [f"{module}.__main__"])):
                yield from self._modules([source], [module, f"{module}.__main__"])
                yield from self._importing_from(source)

    def _with_packages(self, path: str) -> Iterator[str]:
        yield path
        if self._files([prefix := os.path.dirname(os.path.dirname(path))], ["pyvenv.cfg"]):
            self._packages.add(prefix)
        if path.endswith(".py"):
            yield from self._importing_from(os.path.dirname(path))

    def _importing_from(self, folder: str) -> list[str]:
        """A file there that is named like a module of the standard library would be run in its place."""
        self._import_folders[folder] = None
        stems = {name.removesuffix(".py") for name in self._names(folder)}
        return self._modules([folder], sorted(stems & sys.stdlib_module_names))

    def _modules(self, folders: Iterable[str], modules: Iterable[str]) -> list[str]:
        steps = [module.strip(".").split(".") for module in modules]
        stems = dict.fromkeys("/".join(each[:count]) for each in steps for count in range(1, len(each) + 1))
        return self._files(folders, [stem + end for stem in stems if stem for end in (".py", "/__init__.py")])

    def _reached_from(self, path: str, text: str) -> Iterator[str]:
        folder, first_line = os.path.dirname(path), text[:200].partition("\n")[0]
        if path.endswith(".py") or (first_line.startswith("#!") and "python" in first_line):
            for origin, listed in _PYTHON_IMPORT.findall(text):
                modules = [origin, *(f"{origin}.{name}" for name in re.findall(r"[\w.]+", listed))]
                dots = len(origin) - len(origin.lstrip("."))
                starts = [os.path.join(folder, *[".."] * (dots - 1))] if dots else [folder, *self._import_folders]
                yield from self._modules(starts, modules)
        elif path.endswith(_JAVASCRIPT) or (first_line.startswith("#!") and "node" in first_line):
            self._packages.update(filter(None, (self._locate(each, "node_modules") for each in (folder, self._root))))
            for name in _RELATIVE_IMPORT.findall(text):
                stems = (name, os.path.splitext(name)[0], f"{name}/index")
                yield from self._files([folder], [stem + end for stem in stems for end in _JAVASCRIPT])
        elif path.endswith((*_SCRIPTS, ".json", ".toml")) or not os.path.splitext(path)[1]:
            yield from self._named_in(text, folder)
